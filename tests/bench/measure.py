"""Runs and times commands for the benchmark's sections, and prints their tables."""
import ctypes
import json
import os
import resource
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Command = Sequence[str | Path]
RECORDING = Path("recording")
INDEX = RECORDING / "heapledger.index"
KEPT_NAMES = RECORDING / "symbols.kept"
PR_SET_CHILD_SUBREAPER = 36


class Failure(Exception):
    """A command did not do its job, so its time would mean nothing."""


@dataclass(frozen=True)
class Workload:
    command: Command
    environment: dict[str, str] = field(default_factory=dict)
    client: Callable[[], None] | None = None  # Drives a server, and then stops it.


def run(workload: Workload, launcher: Command = ()) -> float:
    """Returns the wall time in seconds, and leaves the output in the file `output`."""
    command = [*launcher, *workload.command]
    start = time.perf_counter()
    with open("output", "wb") as output, open("errors", "wb") as errors:
        with subprocess.Popen(command, env=os.environ | workload.environment,
                              stdin=subprocess.DEVNULL, stdout=output, stderr=errors) as process:
            try:
                if workload.client:
                    workload.client()
                process.wait()
            finally:
                process.kill()
    if process.returncode:
        reason = Path("errors").read_text(errors="replace")[-300:]
        raise Failure(f"status {process.returncode} from {' '.join(map(str, command))}: {reason}")
    return time.perf_counter() - start


@dataclass(frozen=True)
class Usage:
    cpu: float
    memory: int


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """What a command leaves running, as `record` does the keeper, becomes our child."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0)


def orphans_usage() -> Usage:
    """Waits for all that were adopted."""
    cpu, memory = 0.0, 0
    while True:
        try:
            usage = os.wait4(-1, 0)[2]
        except ChildProcessError:
            return Usage(cpu, memory)
        cpu += usage.ru_utime + usage.ru_stime
        memory = max(memory, usage.ru_maxrss * 1024)


class Times(NamedTuple):
    wall: float
    cpu: float  # Of the command and the processes that it waited for.
    beside: float  # The CPU time of those that it left running.
    then: float  # The wall time of the command that followed, if any.


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_for_times(workload: Workload, launcher: Command = (),
                  then: Callable[[], Workload] | None = None) -> Times:
    """`then` starts at once, as a user's would, while what was left running may still be busy."""
    before = children_cpu()
    with adopting_orphans():
        wall = run(workload, launcher)
    cpu = children_cpu() - before
    following = run(then()) if then else 0
    return Times(wall, cpu, orphans_usage().cpu, following)


def output_of(command: Command) -> str:
    run(Workload(command))
    return Path("output").read_text(errors="replace")


def run_for_memory(workload: Workload, launcher: Command = ()) -> tuple[float, int]:
    """Returns the seconds and the peak RSS. A direct child's RSS would start at Python's own."""
    seconds = run(workload, ["/usr/bin/time", "--format=%M", "--output=memory", *launcher])
    return seconds, int(Path("memory").read_text()) * 1024


@dataclass(frozen=True)
class Bench:
    """The settings of one run of the benchmark, whose current directory is a scratch one."""
    build: Path
    runs: int
    quick: bool
    only: Sequence[str]  # The workloads that were asked for, if any.

    def scaled(self, count: int) -> int:
        return max(1, count // 100) if self.quick else count

    def heapledger(self, *arguments: str | Path) -> Workload:
        return Workload([self.build / "heapledger", *arguments])

    def recorder(self, *options: str) -> Command:
        """A launcher that records into RECORDING, in place of what is there."""
        shutil.rmtree(RECORDING, ignore_errors=True)
        return self.heapledger("record", "-o", RECORDING, *options, "--").command

    def record(self, workload: Workload, *options: str) -> float:
        return run(workload, self.recorder(*options))

    def report(self, *arguments: str) -> Any:
        return json.loads(output_of(self.heapledger(*arguments, RECORDING, "--json").command))

    def first_summary(self) -> float:
        """As if there had been no keeper."""
        INDEX.unlink(missing_ok=True)
        KEPT_NAMES.unlink(missing_ok=True)
        return run(self.heapledger("summary", RECORDING))

    def total(self, key: str) -> int:
        return sum(process[key] for process in self.report("summary", "--limit=0")["processes"])

    def best(self, *steps: Callable[[], float]) -> list[float]:
        """The least time of each step. They take turns, so that drift hits them alike."""
        rounds = [[step() for step in steps] for _ in range(self.runs)]
        return [min(times) for times in zip(*rounds)]

    def best_times(self, *steps: Callable[[], Times]) -> list[Times]:
        """The same, for each of a step's times by itself."""
        rounds = [[step() for step in steps] for _ in range(self.runs)]
        return [Times._make(map(min, zip(*times))) for times in zip(*rounds)]


def recording_bytes() -> int:
    return sum(path.stat().st_size for path in RECORDING.glob("*.lz4"))


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(first: str, others: Iterable[str]) -> None:
    titles = list(others)
    print_row(first, *titles)
    print(f"|---|{'--:|' * len(titles)}")
