"""A row per measured size."""

from collections.abc import Iterator

from wavecast.bottleneck.limits import Boundary
from wavecast.render.sheets import Row, pick


def rows(boundary: Boundary) -> Iterator[Row]:
    for size in boundary.sizes:
        yield pick(size, "nodes slots reducers reducer_bytes copy_seconds copy_ratio")
