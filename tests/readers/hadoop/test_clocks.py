import json

import numpy as np
import pytest
from builders.histories import History, codes, ms, read

from wavecast.readers.hadoop import rumen


def test_a_skewed_workers_phases_are_all_dropped_and_the_others_kept():
    history = History(2, 1).attempt("m_0_0", 1, 5, map=4).attempt("m_1_0", 2, 6, host="b", map=35)
    run = history.attempt("r_0_0", 6, 100, host="b", shuffle=50, sort=51).finish(101).run()
    np.testing.assert_equal(run.stages[0].tasks.metric("map_end"), [4, np.nan])
    assert "copy_end" not in run.stages[1].tasks.metrics
    assert codes(run) == ["clock-skew"]


def test_a_phase_a_moment_late_is_moved_to_its_attempts_end():
    run = History().attempt("m_0_0", 1, 5, map=5.2).finish(6).run()
    assert (run.stages[0].tasks.metric("map_end")[0], run.warnings) == (5, ())


def on_hadoop_1(clock):
    """Three maps in turn on one worker, whose clock shows `clock(t)` when the job tracker's shows t."""
    tasks = [
        {
            "startTime": ms(start),
            "finishTime": ms(start + 100),
            "attempts": [
                {
                    "attemptID": f"attempt_201201010000_0001_m_{number}_0",
                    "result": "SUCCESS",
                    "hostName": "/rack/a",
                    "startTime": ms(clock(start)),
                    "finishTime": ms(clock(start + 100)),
                }
            ],
        }
        for number, start in enumerate([10, 120, 230])
    ]
    job = {"jobID": "job_201201010000_0001", "outcome": "SUCCESS", "launchTime": ms(0), "finishTime": ms(340)}
    [run] = read(json.dumps(job | {"mapTasks": tasks}).encode(), rumen)
    return run


@pytest.mark.parametrize(
    "clock", [lambda t: t + 7200, lambda t: t - 30, lambda t: t * 1.5, lambda t: t * 0.9]
)
def test_a_task_trackers_offset_and_drift_are_taken_out(clock):
    run = on_hadoop_1(clock)
    tasks = run.stages[0].tasks
    assert (tasks.start.tolist(), tasks.seconds.tolist()) == ([10, 120, 230], [100] * 3)
    assert codes(run) == ["clock-skew"]


def test_a_true_clock_is_left_alone():
    assert on_hadoop_1(lambda t: t).warnings == ()
