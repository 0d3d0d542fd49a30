"""What recording costs the traced program."""
import os
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import programs
from measure import (RECORDING, Bench, Workload, duration, megabytes, output_of, print_head,
                     print_row, recording_bytes, run)

NOISE = 0.01  # An overhead below this share of the run cannot be measured, and counts as this.
SAME_WORK = 0.05  # Tracers whose counts differ by more did not trace the same thing.


@dataclass(frozen=True)
class Cost:
    allocations: int
    added: float
    size: int
    report: float

    def cells(self) -> list[str]:
        return [f"{self.added / self.allocations * 1e9:.0f} ns",
                f"{self.size / self.allocations:.1f}", duration(self.report)]


def heaptrack_file() -> Path:
    return next(Path().glob("heaptrack.*"))


def compare(bench: Bench, workload: Workload) -> tuple[float, Cost, Cost]:
    """Returns the untraced time, our cost and heaptrack's."""
    opens_window = "--record-only" in output_of(["heaptrack", "--help"])
    heaptrack = ["heaptrack", *["--record-only"] * opens_window, "-o", "heaptrack"]
    untraced, ours, our_report, theirs, their_report = bench.best(
        lambda: run(workload),
        lambda: bench.record(workload),
        lambda: run(bench.heapledger("summary", RECORDING)),
        lambda: run(workload, heaptrack),
        lambda: run(Workload(["heaptrack_print", heaptrack_file()])))
    calls = re.findall(r"^calls to allocation functions: (\d+)",
                       Path("output").read_text(errors="replace"), re.MULTILINE)
    bench.record(workload, "--no-scan")
    floor = untraced * NOISE
    return (untraced,
            Cost(bench.total("allocations"), max(ours - untraced, floor), recording_bytes(),
                 our_report),
            Cost(max(int(calls[0]), 1), max(theirs - untraced, floor),
                 heaptrack_file().stat().st_size, their_report))


def print_comparison(bench: Bench, workloads: dict[str, Workload]) -> None:
    costs = ["added per allocation", "bytes per allocation", "report"]
    print_head("Workload", ["Allocations", "Untraced", *(f"Our {cost}" for cost in costs),
                            *(f"heaptrack's {cost}" for cost in costs),
                            "Less overhead", "Faster report"])
    figures = []
    for name, workload in workloads.items():
        untraced, ours, theirs = compare(bench, workload)
        cells = [name, f"{ours.allocations:,}", duration(untraced), *ours.cells()]
        if abs(theirs.allocations / ours.allocations - 1) > SAME_WORK:
            print_row(*cells, f"saw {theirs.allocations:,} allocations", *[""] * 4)
            continue
        ratios = theirs.added / ours.added, theirs.report / ours.report
        print_row(*cells, *theirs.cells(), *(f"{ratio:.1f}x" for ratio in ratios))
        figures.append((*ratios, ours.size / ours.allocations))
    if figures:
        overhead, report, size = map(geometric_mean, zip(*figures))
        print(f"\nGeometric means: {overhead:.1f}x less overhead, a report {report:.1f}x faster, "
              f"{size:.1f} bytes per allocation.")


def versus(bench: Bench) -> None:
    """Beside heaptrack, on default settings. Our bytes are with `--no-scan`."""
    print_comparison(bench, programs.core(bench))


def real(bench: Bench) -> None:
    """The same, on programs that the recorder was not tuned on."""
    print_comparison(bench, programs.others(bench))


def threads(bench: Bench) -> None:
    """The same work split over more threads, and the recorder's resident memory at the end."""
    print_head("Threads", ["Added per allocation", "Its memory", "Per thread"])
    for count in 1, 2, 64, 1000:
        workload = programs.churn(bench, count, 4 * programs.USUAL_PAIRS)
        untraced, traced = bench.best(lambda: run(workload),
                                      lambda: bench.record(workload, "--no-scan"))
        added = (traced - untraced) / bench.total("allocations")
        bench.record(workload)
        ledger = bench.report("fragmentation", "--at", "end")["ledger"]
        memory = sum(row["bytes"] for row in ledger if row["key"] == "recorder")
        print_row(f"{count:,}", f"{added * 1e9:.0f} ns", megabytes(memory),
                  f"{memory / count / 1e3:,.0f} kB")


def sampling(bench: Bench) -> None:
    """The cost of `--sample 512k`."""
    print_head("Workload", ["Untraced", "Added", "Per allocation", "Recording"])
    for name, workload in programs.core(bench).items():
        bench.record(workload, "--no-scan")
        allocations = bench.total("allocations")
        untraced, sampled = bench.best(lambda: run(workload),
                                       lambda: bench.record(workload, "--sample", "512k"))
        print_row(name, duration(untraced), f"{sampled / untraced - 1:.1%}",
                  f"{(sampled - untraced) / allocations * 1e9:.1f} ns",
                  f"{recording_bytes() / 1e3:,.0f} kB")


def startup(bench: Bench) -> None:
    """What is added to each `/bin/true` that a shell runs: a fork and an exec."""
    count = bench.scaled(1000)
    workload = programs.short_processes(count)
    untraced, traced = bench.best(lambda: run(workload), lambda: bench.record(workload))
    print_head("Processes", ["Added time each", "File bytes each"])
    print_row(f"{count:,}", f"{(traced - untraced) / count * 1e3:.2f} ms",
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
