import gzip

import pytest
import zstandard
from builders.spark_log import SparkLog, codes, only_run, refusal, written

from wavecast.readers import read_logs

LINES = SparkLog().job(0, tasks=20).end().lines()


@pytest.fixture
def folder(tmp_path):
    """Twelve parts, so that order by name is the wrong order."""
    folder = tmp_path / "eventlog_v2_app-1"
    for number in range(1, 13):
        lines = LINES[(number - 1) * 4 : number * 4 if number < 12 else None]
        written(folder / f"events_{number}_app-1.zstd", zstandard.compress(b"".join(lines)))
    written(folder / "appstatus_app-1", b"")
    written(folder / ".appstatus_app-1.crc", b"crc\0")
    return folder


@pytest.mark.parametrize("named", ["", "events_3_app-1.zstd", "appstatus_app-1", "*"])
def test_any_part_brings_the_whole_log_in_order(folder, named):
    run = only_run(folder / named)
    assert (run.source, run.status, run.task_count, run.warnings) == (str(folder), "succeeded", 20, ())
    assert run.stages[0].completed == 21


def test_a_missing_part_makes_the_run_incomplete(folder):
    (folder / "events_5_app-1.zstd").unlink()
    run = only_run(folder)
    assert (run.status, codes(run)) == ("incomplete", ["missing-part", "dropped-events"])
    assert "Part 5" in run.warnings[0].message


def test_a_compacted_part_replaces_those_before_it(folder):
    written(folder / "events_2_app-1.zstd.compact", b"".join(LINES[:8]))
    run = only_run(folder)
    assert (len(run.stages[0].attempts), codes(run)) == (20, ["compacted-log"])


def test_a_marker_alone_says_what_is_missing(tmp_path):
    assert "events_*" in refusal(written(tmp_path / "appstatus_app-1.inprogress", b""))


def test_two_logs_in_one_folder_stay_apart(tmp_path):
    for app in ("app-1", "app-2"):
        written(tmp_path / f"events_1_{app}", SparkLog(app).job(0).end().content())
    assert [run.id for run in read_logs(tmp_path).runs] == ["app-1", "app-2"]


def test_databricks_parts_go_by_date_with_the_undated_one_last(tmp_path):
    header = b'{"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.5.0"}\n'
    written(tmp_path / "eventlog-2024-05-01--09-00.gz", gzip.compress(header + b"".join(LINES[1:10])))
    written(tmp_path / "eventlog-2024-05-01--10-00.gz", gzip.compress(header + b"".join(LINES[10:30])))
    written(tmp_path / "eventlog", header + b"".join(LINES[30:-1]))
    run = only_run(tmp_path)
    assert (run.status, run.seconds, run.task_count, codes(run)) == ("succeeded", 21, 20, ["no-end-event"])
