"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wavecast.cli.output_files import check_csv, check_html

LogsArgument = Annotated[
    list[str], Argument(metavar="LOG...", help="Files, folders, globs, archives or URLs.", show_default=False)
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", callback=check_html, help="Also write a self-contained report.")
]
Csv = Annotated[
    Path | None, Option(metavar="FILE", callback=check_csv, help="Also write the main table as CSV.")
]
Job = Annotated[str | None, Option(metavar="ID_OR_NAME", help="Use only this job of those found.")]
Pool = Annotated[bool, Option("--pool", help="Take all the logs as runs of one job.")]
Seed = Annotated[int, Option(help="Changes the simulator's draws.")]
Level = Annotated[float, Option(help="How often the interval should hold the real time.")]
