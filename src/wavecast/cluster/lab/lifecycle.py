"""Starts the lab, reports on it, and takes it down."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import psutil

from wavecast.cluster.client import HadoopClient
from wavecast.cluster.commands import run_command
from wavecast.cluster.lab import jars
from wavecast.cluster.lab.class_archive import archive_path, build_archive
from wavecast.cluster.lab.configuration import write_configuration
from wavecast.cluster.lab.folder import LabFolder, LabState, locked
from wavecast.cluster.lab.launchers import USER, write_entrance, write_launchers
from wavecast.cluster.lab.network import find_tool
from wavecast.cluster.lab.spec import MASTER, LabSpec, checked_settings, parse_rate
from wavecast.errors import ClusterError, InputError
from wavecast.progress import Progress, silent
from wavecast.results import Notice, Result
from wavecast.units import format_count

START_SECONDS = 600
_UNSHARE = [
    *("unshare", "--user", "--map-root-user", "--net", "--uts", "--pid", "--fork", "--kill-child"),
    *("--mount-proc", "--propagation=slave"),
]


@dataclass(frozen=True)
class Health:
    hdfs: bool = False
    history_server: bool = False
    nodes: int = 0
    jobs: int = 0
    containers: int = 0

    def awaited(self, spec: LabSpec) -> list[str]:
        ready = {
            "HDFS": self.hdfs,
            "YARN": self.nodes >= spec.nodes,
            "the history server": self.history_server,
        }
        return [part for part, is_ready in ready.items() if not is_ready]


@dataclass(frozen=True)
class LabStatus(Result):
    running: bool
    folder: str
    healthy: bool = False
    hadoop_version: str = jars.HADOOP_VERSION
    nodes: int = 0
    slots_per_node: int = 0
    node_bytes_per_second: int | None = None
    link_bytes_per_second: int | None = None
    running_jobs: int = 0
    history_url: str | None = None
    bin: str | None = None
    examples_jar: str | None = None
    streaming_jar: str | None = None
    pid: int | None = None
    warnings: tuple[Notice, ...] = ()


def up(
    nodes: int = 2,
    slots_per_node: int = 1,
    *,
    node_rate: str | float | None = None,
    link_rate: str | float | None = None,
    pin_cores: bool = False,
    history_port: int | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress = silent,
) -> LabStatus:
    """Start the lab and wait until it is healthy. A lab that is up is left as it is.

    The rates, such as `100Mbit`, limit each node and the link that all share. `history_port` opens the history
    server on this machine's loopback (0: any free port). `settings` are Hadoop properties for the whole cluster.
    """
    rates = parse_rate(node_rate, "--node-rate"), parse_rate(link_rate, "--link-rate")
    spec = LabSpec(nodes, slots_per_node, *rates, pin_cores, history_port, checked_settings(settings))
    folder = LabFolder.chosen()
    folder.create()
    with folder.controlled():
        if not folder.is_up():
            _start(folder, spec, progress)
    found = status()
    if found.running and folder.state().spec != spec:
        advice = "The lab was already up with other options, which stay. To change them, run `wavecast lab down` first."
        return replace(found, warnings=(Notice("lab_already_up", advice), *found.warnings))
    return found


def down(*, purge: bool = False) -> LabStatus:
    """End every process of the lab. HDFS and the logs stay for the next `up`, unless `purge`."""
    folder = LabFolder.chosen()
    if folder.exists:
        with folder.controlled():
            if folder.is_up():
                _stop(folder, folder.state().pid)
            for part in [folder.scratch, *([folder.hdfs, folder.logs] if purge else [])]:
                shutil.rmtree(part, ignore_errors=True)
    return LabStatus(running=False, folder=str(folder.root))


def status() -> LabStatus:
    """Whether the lab is up, and what it is made of."""
    folder = LabFolder.chosen()
    if not folder.is_up():
        return LabStatus(running=False, folder=str(folder.root))
    state = folder.state()
    spec, found = state.spec, health(folder)
    return LabStatus(
        running=True,
        folder=str(folder.root),
        healthy=not found.awaited(spec),
        nodes=spec.nodes,
        slots_per_node=spec.slots_per_node,
        node_bytes_per_second=spec.node_bytes_per_second,
        link_bytes_per_second=spec.link_bytes_per_second,
        running_jobs=found.jobs,
        history_url=state.history_url,
        bin=str(folder.bin),
        examples_jar=str(jars.examples_jar()),
        streaming_jar=str(jars.streaming_jar()),
        pid=state.pid,
        warnings=_warnings(folder, spec, found),
    )


def client(queue: str | None = None) -> HadoopClient:
    """A client for the lab, which must be up."""
    folder = LabFolder.chosen()
    if not folder.is_up():
        raise InputError(f"The lab in {folder.root} is down. Start it with `wavecast lab up`.")
    return HadoopClient(folder.bin, queue, {"HADOOP_CONF_DIR": str(folder.conf)})


def health(folder: LabFolder) -> Health:
    script = Path(__file__).with_name("health.py")
    master = folder.state().spec.addresses[MASTER]
    asked = run_command([str(folder.enter), sys.executable, "-I", "-S", str(script), master])
    return Health() if asked.code else msgspec.json.decode(asked.out, type=Health)


def _warnings(folder: LabFolder, spec: LabSpec, found: Health) -> tuple[Notice, ...]:
    notices = []
    if awaited := found.awaited(spec):
        notices.append(
            Notice("lab_unhealthy", f"Not ready: {', '.join(awaited)}. See the logs in {folder.logs}.")
        )
    slots, cores = spec.nodes * spec.slots_per_node, len(os.sched_getaffinity(0))
    if slots > cores:
        advice = (
            f"{slots} slots share {format_count(cores, 'core')}, so tasks slow each other as they would not on "
            f"separate machines. To test predictions, keep to {format_count(cores, 'slot')}."
        )
        notices.append(Notice("more_slots_than_cores", advice))
    return tuple(notices)


def _start(folder: LabFolder, spec: LabSpec, progress: Progress) -> None:
    java = jars.find_java()
    _check_machine(spec)
    with ExitStack() as stack:
        listener = None if spec.history_port is None else stack.enter_context(_listen(spec.history_port))
        jars.resolve(progress)
        for part in (folder.conf, folder.logs, folder.scratch):
            shutil.rmtree(part, ignore_errors=True)
            part.mkdir()
        write_configuration(folder, spec)
        write_launchers(folder, java)
        if not archive_path(java).exists():
            folder.class_lists.mkdir()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}" if listener else None
        folder.save(LabState(spec, history_url=url))
        progress("Starting Hadoop", 0, 3)
        unshare = _spawn(folder, listener)
        try:
            pid = _supervisor_of(unshare, folder)
            folder.save(LabState(spec, pid, url))
            write_entrance(folder, pid)
            _await_health(folder, spec, progress)
            _first_use(folder, java, progress)
        except BaseException:
            unshare.kill()
            unshare.wait()
            _await_end(folder)
            raise


def _check_machine(spec: LabSpec) -> None:
    needed = dict.fromkeys(["unshare", "nsenter", "flock", "taskset"], "util-linux") | {
        "hostname": "hostname"
    }
    if spec.limited:
        needed |= dict.fromkeys(["ip", "tc"], "iproute2")
    for tool, package in needed.items():
        if not find_tool(tool):
            raise InputError(f"The lab runs on Linux and needs `{tool}`. Install the package {package}.")
    tried = run_command([*_UNSHARE, "true"])
    if tried.code:
        raise InputError(
            "The lab has no passwords, so it runs only in namespaces of its own, and this machine refuses to "
            f"make them ({tried.tail()}). Ask for unprivileged user namespaces, or use a virtual machine."
        )


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"--history-port: cannot listen on 127.0.0.1:{port} ({os.strerror(error.errno or 0)}). "
            "Choose another port, or 0 for any free one."
        ) from error


def _spawn(folder: LabFolder, listener: socket.socket | None) -> subprocess.Popen[bytes]:
    passed = [listener.fileno()] if listener else []
    supervisor = [
        sys.executable,
        "-m",
        "wavecast.cluster.lab.supervisor",
        str(folder.root),
        *map(str, passed),
    ]
    with locked(folder.up_lock) as lock, (folder.logs / "supervisor.log").open("wb") as log:
        return subprocess.Popen(
            [*_UNSHARE, *supervisor],
            cwd=folder.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            pass_fds=[lock.fileno(), *passed],
            start_new_session=True,
        )


def _supervisor_of(unshare: subprocess.Popen[bytes], folder: LabFolder) -> int:
    while unshare.poll() is None:
        if children := psutil.Process(unshare.pid).children():
            return children[0].pid
        time.sleep(0.02)
    raise _stopped(folder)


def _await_health(folder: LabFolder, spec: LabSpec, progress: Progress) -> None:
    deadline = time.monotonic() + START_SECONDS
    while awaited := health(folder).awaited(spec):
        progress("Starting Hadoop", 3 - len(awaited), 3)
        if not folder.is_up():
            raise _stopped(folder)
        if time.monotonic() > deadline:
            raise ClusterError(
                f"Still not ready after {START_SECONDS} s: {', '.join(awaited)}. See the logs in {folder.logs}."
            )
        time.sleep(1)


def _first_use(folder: LabFolder, java: Path, progress: Progress) -> None:
    """Make the user's home in HDFS and, once for each JDK, learn from a tiny job which classes to archive."""
    hadoop = client()
    hadoop.fs("-mkdir", "-p", f"/user/{USER}")
    if folder.class_lists.is_dir():
        what = "Preparing quick task starts (first time only)"
        progress(what, 0, None)
        # A cluster with odd settings may not run this job, and can still be of use.
        with suppress(ClusterError):
            hadoop.run(["hadoop", "jar", str(jars.examples_jar()), "pi", "1", "1"], timeout_seconds=300)
            build_archive(java, folder.class_lists)
        shutil.rmtree(folder.class_lists)


def _stopped(folder: LabFolder) -> ClusterError:
    said = (folder.logs / "supervisor.log").read_text(encoding="utf-8", errors="replace").strip()
    return ClusterError(f"The lab did not start. {said}")


def _stop(folder: LabFolder, pid: int) -> None:
    """HDFS keeps a journal, so it loses nothing by being ended at once."""
    if pid > 0:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    _await_end(folder)


def _await_end(folder: LabFolder) -> None:
    deadline = time.monotonic() + 60
    while folder.is_up():
        if time.monotonic() > deadline:
            raise ClusterError(
                f"The lab did not end within 60 s. `fuser {folder.up_lock}` names its processes."
            )
        time.sleep(0.05)
