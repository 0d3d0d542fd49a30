"""What recording costs the traced program."""
import os
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import programs
from measure import (RECORDING, Bench, Command, Times, Workload, duration, megabytes, output_of,
                     print_head, print_row, recording_bytes, run, run_for_times)

NOISE = 0.01  # An overhead below this share of the run cannot be measured, and counts as this.
SAME_WORK = 0.05  # Tracers whose counts differ by more did not trace the same thing.


@dataclass(frozen=True)
class Cost:
    allocations: int
    untraced: Times
    traced: Times
    size: int

    @property
    def added(self) -> float:
        return max(self.traced.wall - self.untraced.wall, self.untraced.wall * NOISE)

    @property
    def added_cpu(self) -> float:
        """In all processes, the keeper or heaptrack's interpreter and compressor included."""
        return max(self.traced.cpu + self.traced.beside - self.untraced.cpu,
                   self.untraced.cpu * NOISE)

    def each(self, seconds: float) -> str:
        return f"{seconds / self.allocations * 1e9:.0f} ns"

    def cells(self) -> list[str]:
        return [self.each(self.added), self.each(self.added_cpu),
                f"{self.size / self.allocations:.1f}", duration(self.traced.then)]


def heaptrack_file() -> Path:
    return next(Path().glob("heaptrack.*"))


def compare(bench: Bench, workload: Workload) -> tuple[Cost, Cost, float]:
    """Returns our cost, heaptrack's, and the time of our report with no index."""
    opens_window = "--record-only" in output_of(["heaptrack", "--help"])
    heaptrack = ["heaptrack", *["--record-only"] * opens_window, "-o", "heaptrack"]
    untraced, ours, theirs = bench.best_times(
        lambda: run_for_times(workload),
        lambda: run_for_times(workload, bench.recorder(),
                              then=lambda: bench.heapledger("summary", RECORDING)),
        lambda: run_for_times(workload, heaptrack,
                              then=lambda: Workload(["heaptrack_print", heaptrack_file()])))
    calls = re.findall(r"^calls to allocation functions: (\d+)",
                       Path("output").read_text(errors="replace"), re.MULTILINE)
    unindexed, = bench.best(bench.first_summary)
    run_for_times(workload, bench.recorder("--no-scan"))
    return (Cost(bench.total("allocations"), untraced, ours, recording_bytes()),
            Cost(max(int(calls[0]), 1), untraced, theirs, heaptrack_file().stat().st_size),
            unindexed)


def print_comparison(bench: Bench, workloads: dict[str, Workload]) -> None:
    costs = ["Added per allocation", "CPU time added", "Bytes per allocation", "Report"]
    print_head("Workload", ["Allocations", "Untraced", *costs, "With no index",
                            "The keeper's CPU time", "Less overhead", "Less CPU time",
                            "Faster report"])
    figures = []
    for name, workload in workloads.items():
        ours, theirs, unindexed = compare(bench, workload)
        cells = [name, f"{ours.allocations:,}", duration(ours.untraced.wall)]
        only_ours = duration(unindexed), ours.each(ours.traced.beside)
        if abs(theirs.allocations / ours.allocations - 1) > SAME_WORK:
            remark = f"heaptrack saw {theirs.allocations:,}"
            print_row(*cells, *ours.cells(), *only_ours, remark, "", "")
            continue
        ratios = (theirs.added / ours.added, theirs.added_cpu / ours.added_cpu,
                  theirs.traced.then / ours.traced.then)
        print_row(*cells, *map(" / ".join, zip(ours.cells(), theirs.cells())), *only_ours,
                  *(f"{ratio:.1f}x" for ratio in ratios))
        figures.append((*ratios, ours.size / ours.allocations))
    if figures:
        overhead, cpu, report, size = map(geometric_mean, zip(*figures))
        print(f"\nPairs are ours / heaptrack's. Geometric means: {overhead:.1f}x less overhead, "
              f"{cpu:.1f}x less CPU time, a report {report:.1f}x faster, "
              f"{size:.1f} bytes per allocation.")


def versus(bench: Bench) -> None:
    """Beside heaptrack, on default settings. Our bytes are with `--no-scan`."""
    print_comparison(bench, programs.core(bench))


def real(bench: Bench) -> None:
    """The same, on programs that the recorder was not tuned on."""
    print_comparison(bench, programs.others(bench))


def threads(bench: Bench) -> None:
    """The same work split over more threads, and the recorder's resident memory at the end."""
    print_head("Threads", ["Added per allocation", "CPU time added", "The keeper's CPU time",
                           "Its memory", "Per thread"])
    for count in 1, 2, 64, 1000:
        workload = programs.churn(bench, count, 4 * programs.USUAL_PAIRS)
        untraced, traced = bench.best_times(
            lambda: run_for_times(workload),
            lambda: run_for_times(workload, bench.recorder("--no-scan")))
        cost = Cost(bench.total("allocations"), untraced, traced, recording_bytes())
        run_for_times(workload, bench.recorder())
        ledger = bench.report("fragmentation", "--at", "end")["ledger"]
        memory = sum(row["bytes"] for row in ledger if row["key"] == "recorder")
        print_row(f"{count:,}", cost.each(cost.added), cost.each(cost.added_cpu),
                  cost.each(traced.beside), megabytes(memory), f"{memory / count / 1e3:,.0f} kB")


def instructions(workload: Workload, launcher: Command = ()) -> int:
    """Those of the program's own process, outside the kernel, as valgrind counts them."""
    run(workload, [*launcher, "valgrind", "--tool=cachegrind", "--cache-sim=no",
                   "--cachegrind-out-file=counts"])
    return int(Path("counts").read_text(errors="replace").rpartition("summary:")[2])


def sampling(bench: Bench) -> None:
    """The cost of `--sample 512k`. Times vary by more than it adds, but instructions do not."""
    print_head("Workload", ["Untraced", "Added", "Instructions added", "Per allocation",
                            "CPU time added", "The keeper's CPU time", "Recording"])
    for name, workload in programs.core(bench).items():
        bench.record(workload, "--no-scan")
        allocations = bench.total("allocations")
        counted = instructions(workload, bench.recorder("--sample", "512k"))
        added = counted / instructions(workload) - 1
        untraced, sampled = bench.best_times(
            lambda: run_for_times(workload),
            lambda: run_for_times(workload, bench.recorder("--sample", "512k")))
        print_row(name, duration(untraced.wall), f"{sampled.wall / untraced.wall - 1:.1%}",
                  f"{added:.2%}",
                  f"{(sampled.wall - untraced.wall) / allocations * 1e9:.1f} ns",
                  f"{(sampled.cpu + sampled.beside) / untraced.cpu - 1:.1%}",
                  duration(sampled.beside),
                  f"{recording_bytes() / 1e3:,.0f} kB")


def startup(bench: Bench) -> None:
    """What is added to each `/bin/true` that a shell runs: a fork and an exec."""
    count = bench.scaled(1000)
    workload = programs.short_processes(count)
    untraced, traced = bench.best_times(lambda: run_for_times(workload),
                                        lambda: run_for_times(workload, bench.recorder()))
    added = traced.wall - untraced.wall, traced.cpu + traced.beside - untraced.cpu
    print_head("Processes", ["Added time each", "CPU time added", "File bytes each"])
    print_row(f"{count:,}", *(f"{seconds / count * 1e3:.2f} ms" for seconds in added),
              f"{recording_bytes() // count:,}")


def python(bench: Bench) -> None:
    """With Python's frames and objects, beside `memray run --trace-python-allocators`."""
    interpreter = os.environ.get("PYTHON", "/usr/bin/python3")
    script = [str(programs.INPUTS / "service.py"), str(bench.scaled(50_000))]
    workload = Workload([interpreter, *script])
    memray = [interpreter, "-m", "memray", "run", "--quiet", "--force", "--output", "memray",
              "--trace-python-allocators"]
    steps = {"heapledger": lambda: bench.record(workload)}
    if "None" not in output_of([interpreter, "-c", "import importlib.util as u; "
                                                   "print(u.find_spec('memray') and 1)"]):
        steps["memray --native"] = lambda: run(Workload(script), [*memray, "--native"])
        steps["memray"] = lambda: run(Workload(script), memray)
    untraced, *times = bench.best(lambda: run(workload), *steps.values())
    count = bench.total("allocations")
    print_head("Tracer", ["Run", "Added per allocation", "Added, against ours"])
    for name, seconds in zip(steps, times):
        print_row(name, duration(seconds), f"{(seconds - untraced) / count * 1e9:.0f} ns",
                  f"{(seconds - untraced) / max(times[0] - untraced, untraced * NOISE):.1f}x")
    print(f"\n{output_of([interpreter, '--version']).strip()} makes {count:,} allocations in "
          f"{duration(untraced)}. PYTHON names the interpreter, which needs memray for its rows.")


SECTIONS = [versus, real, threads, sampling, startup, python]
