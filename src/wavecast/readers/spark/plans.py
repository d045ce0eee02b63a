"""What a SQL query scans. A scan's metrics are accumulators, which tie it to the stage that ran it."""

import re
from collections.abc import Iterator

from wavecast.readers.redaction import without_credentials
from wavecast.readers.spark.events import PlanNode

_SCAN = re.compile(r"(?:Photon|Gpu)?(?:Scan|BatchScan|FileScan|HiveTableScan)\b")
_IN_MEMORY = re.compile(r"Scan (?:ExistingRDD|OneRowRelation|In-memory)")
_TABLE = re.compile(r"\w*Scan (?:\w+ )?((?:[\w`]+\.)+[\w`]+)\s*$|HiveTableScan.*?Relation \[?`?([\w.`]+)")
_PATHS = re.compile(r"(?:Index|Catalog)(?:\(\d+ paths\))?\[([^\]]+)|InputPaths: (\S+?)(?:, |$)")
_JDBC_TABLE = re.compile(r"JDBCRelation\(([\w.]+)\)")
_LONGEST_DESCRIPTION = 20_000


def scans(root: PlanNode) -> Iterator[tuple[int, str]]:
    """Each accumulator of each scan, with the table or path that the scan reads."""
    nodes = [root]
    while nodes:
        node = nodes.pop()
        nodes.extend(node.children)
        if _SCAN.match(node.node_name) and not _IN_MEMORY.match(node.node_name) and (name := _input(node)):
            name = without_credentials(name)
            yield from ((metric.accumulator_id, name) for metric in node.metrics)


def _input(node: PlanNode) -> str | None:
    description = node.simple_string[:_LONGEST_DESCRIPTION]
    location = (node.metadata and node.metadata.location) or description
    found = (
        _TABLE.match(node.node_name[:500])
        or _PATHS.search(location[:_LONGEST_DESCRIPTION])
        or _JDBC_TABLE.search(description)
        or _TABLE.match(description)
    )
    return next(filter(None, found.groups())).replace("`", "") if found else None
