from wavecast.results import Notice


def target_warnings(job: object, estimate: object) -> tuple[Notice, ...]:
    return ()
