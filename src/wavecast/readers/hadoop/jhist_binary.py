"""The events of an Avro-Binary history."""

import io
import json
from typing import Any, BinaryIO

import fastavro
import msgspec

from wavecast.readers.hadoop.jhist_events import Body, record
from wavecast.readers.hadoop.ledger import Ledger


def read_events(stream: BinaryIO, schema_line: bytes, offset: int, ledger: Ledger) -> None:
    schema = fastavro.parse_schema(json.loads(schema_line))
    data = stream.read()
    buffer = io.BytesIO(data)
    while buffer.tell() < len(data):
        event: Any = fastavro.schemaless_reader(buffer, schema, None)
        record(ledger, event["type"], msgspec.convert(event["event"], Body))
