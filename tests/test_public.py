import pydoc

import wavecast


def test_every_public_name_loads_and_is_described():
    assert all(pydoc.getdoc(getattr(wavecast, name)) for name in wavecast.__all__)
    assert wavecast.lab.__all__ == ["down", "run", "status", "up"]


def test_other_names_are_not_found():
    assert not hasattr(wavecast, "forecast")
