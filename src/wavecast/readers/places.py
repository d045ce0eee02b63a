"""Which kind of place a name is."""

from collections.abc import Iterator

from wavecast.readers import local
from wavecast.readers.files import File, Service
from wavecast.readers.redaction import without_credentials
from wavecast.records import Skipped


def shown(place: str) -> str:
    return without_credentials(place)


def find(place: str) -> Iterator[File | Service | Skipped]:
    return local.find(place)
