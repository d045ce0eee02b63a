import pytest
from builders.spark_log import SparkLog, codes

FAILURE = "Job aborted due to stage failure: Task 0 failed 4 times"
DATABRICKS = {"spark.databricks.clusterUsageTags.clusterId": "0101-abc"}


@pytest.mark.parametrize(
    ("failures", "status", "warnings"),
    [
        ([None, FAILURE], "failed", []),
        ([FAILURE, None], "succeeded", ["failed-jobs"]),
        ([None, "Job 1 cancelled because SparkContext was shut down"], "killed", []),
        ([None, "Job 1 cancelled The query stage is not needed any more"], "succeeded", []),
    ],
)
def test_the_last_job_decides(tmp_path, failures, status, warnings):
    log = SparkLog()
    for number, failure in enumerate(failures):
        log.job(number, failure=failure)
    run = log.end().read(tmp_path)
    assert (run.status, codes(run)) == (status, warnings)


def test_failed_tasks_do_not_fail_the_run(tmp_path):
    log = SparkLog().start_job(0, [0]).submit(0, 1).task(0, 0, reason="ExceptionFailure").task(0, 0)
    run = log.complete().end_job(0).end().read(tmp_path)
    assert (run.status, run.task_count, len(run.stages[0].attempts)) == ("succeeded", 1, 2)


def test_an_exit_code_fails_the_run(tmp_path):
    assert SparkLog().job(0).end(ExitCode=1).read(tmp_path).status == "failed"


def test_an_end_in_the_middle_of_a_job_is_a_kill(tmp_path):
    assert SparkLog().start_job(0, [0]).submit(0).task(0, 0).end().read(tmp_path).status == "killed"


def test_a_dropped_job_end_is_not(tmp_path):
    assert SparkLog().start_job(0, [0]).stage(0).end().read(tmp_path).status == "succeeded"


def test_dropped_task_events_are_counted(tmp_path):
    log = SparkLog().job(0, tasks=5).end()
    del log.events[7:10]  # One task's end, and all of the next task.
    run = log.read(tmp_path)
    assert (run.status, run.task_count, run.stages[0].declared_tasks) == ("succeeded", 3, 5)
    assert codes(run) == ["dropped-events"]
    assert "2 tasks" in run.warnings[0].message


def test_a_dropped_stage_submission_loses_nothing(tmp_path):
    log = SparkLog().job(0).end()
    del log.events[5]
    (stage,) = log.read(tmp_path).stages
    assert (stage.name, stage.job, stage.submitted, len(stage.tasks)) == ("count at job.py:0", 0, 1, 2)


def test_databricks_ends_with_its_last_job(tmp_path):
    run = SparkLog(properties=DATABRICKS).job(0).read(tmp_path)
    assert (run.status, run.seconds, codes(run)) == ("succeeded", 3, ["no-end-event"])


def test_databricks_in_the_middle_of_a_job_is_incomplete(tmp_path):
    assert SparkLog(properties=DATABRICKS).job(0).start_job(1, [1]).read(tmp_path).status == "incomplete"
