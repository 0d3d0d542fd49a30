"""Runs and times commands for the benchmark's sections, and prints their tables."""
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
RECORDING = Path("recording")
INDEX = RECORDING / "heapledger.index"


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
        INDEX.unlink(missing_ok=True)
        return run(self.heapledger("summary", RECORDING))

    def total(self, key: str) -> int:
        return sum(process[key] for process in self.report("summary", "--limit=0")["processes"])

    def best(self, *steps: Callable[[], float]) -> list[float]:
        """The least time of each step. They take turns, so that drift hits them alike."""
        rounds = [[step() for step in steps] for _ in range(self.runs)]
        return [min(times) for times in zip(*rounds)]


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
