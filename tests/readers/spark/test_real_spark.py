import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from builders.spark_log import SAMPLES, only_run

PROGRAM = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
import record
folder = pathlib.Path.cwd()
spark = record.start_spark(folder)
record.run_program(spark, record.write_input(folder))
spark.stop()
"""


@pytest.mark.spark
@pytest.mark.skipif(not (find_spec("pyspark") and shutil.which("java")), reason="needs pyspark and Java")
def test_the_installed_sparks_default_log_reads_like_the_recorded_one(tmp_path):
    subprocess.run([sys.executable, "-B", "-c", PROGRAM, SAMPLES], cwd=tmp_path, check=True, timeout=300)
    run, recorded = only_run(tmp_path / "events"), only_run(SAMPLES / "sample.gz")
    assert (run.status, run.warnings, run.input_bytes) == ("succeeded", (), recorded.input_bytes)
    assert [(len(stage.tasks), stage.parents) for stage in run.stages] == [
        (len(stage.tasks), stage.parents) for stage in recorded.stages
    ]
