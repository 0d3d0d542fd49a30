"""What the reports cost."""
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import programs
from measure import (INDEX, RECORDING, Bench, Command, Failure, Workload, duration, megabytes,
                     output_of, print_head, print_row, recording_bytes, run, run_for_memory,
                     run_for_times)

# The recording goes in place of {}. `pack` is last because it changes what the others read.
COMMANDS = [
    "summary {}",
    "index {}",
    *(f"top {{}} --by {order}" for order in ("peak", "live", "bytes", "count", "temporary")),
    "top {} --by bytes --function main",
    "top {} --sizes",
    "top {} --lifetime growth -A peak -B end",
    "leaks {}",
    "top {} --by type",
    "growth {}",
    "fragmentation {}",
    "categories {}",
    "graph {}",
    "graph {} --retainers",
    "sql {} 'SELECT count(*) FROM process'",
    "sql {} 'SELECT sum(size) FROM allocation'",
    "diff {} {}",
    "check {} --max-peak 100GB",
    "check {} --baseline {} --no-new-leaks",
    *(f"export {{}} --format {kind} -o exported"
      for kind in ("perfetto", "pprof", "massif", "folded", "sqlite")),
    "html {} -o exported",
    "pack {}",
]


def invocation(bench: Bench, command: str) -> Workload:
    return bench.heapledger(*shlex.split(command.format(RECORDING, RECORDING)))


def record_and_settle(bench: Bench, workload: Workload) -> None:
    """Waits until the keeper is gone, so that it does not compete with the reports."""
    run_for_times(workload, bench.recorder())


def time_command(bench: Bench, command: str) -> str:
    workload = invocation(bench, command)
    try:
        return duration(bench.best(lambda: run(workload))[0])
    except Failure as failure:
        print(failure, file=sys.stderr)
        return "**fails**"


def title_of(command: str) -> str:
    return f"`{command.replace(' {}', '').replace(' -o exported', '')}`"


def commands(bench: Bench) -> None:
    """`summary` with no index, and then every command and export, on recordings of each shape."""
    shapes = programs.chosen(bench, {
        "tiny": programs.built(bench, "hoard", 1000),
        "usual": programs.churn(bench),
        "10x": programs.churn(bench, pairs=10 * programs.USUAL_PAIRS),
        "python": programs.python(),
        "10M-live": programs.hoard(bench, 10_000_000),
        "10000-processes": programs.short_processes(bench.scaled(10_000)),
    })
    columns = []
    for workload in shapes.values():
        record_and_settle(bench, workload)
        columns.append([duration(bench.best(bench.first_summary)[0]),
                        *(time_command(bench, command) for command in COMMANDS)])
    print_head("Command", shapes)
    print_row("`summary` with no index", *(column.pop(0) for column in columns))
    for command, *cells in zip(COMMANDS, *columns):
        print_row(title_of(command), *cells)


def lengths(bench: Bench) -> None:
    """Each question, once, after the first `summary` of 5 and of 100 million allocations."""
    left_out = "index|sizes|lifetime|type|sql|diff|baseline|pack|retainers|perfetto|massif|folded"
    questions = [command for command in COMMANDS if not re.search(left_out, command)]
    columns = []
    for pairs in (programs.USUAL_PAIRS, 20 * programs.USUAL_PAIRS):
        bench.record(programs.churn(bench, pairs=pairs))
        seconds, peak = run_for_memory(bench.heapledger("summary", RECORDING))
        late = 0.8 * bench.total("end_ns") / 1e9
        columns.append([duration(seconds), megabytes(peak), megabytes(INDEX.stat().st_size),
                        *(time_command(bench, command)
                          for command in (*questions, f"top {{}} --at {late:.6f}s"))])
    print_head("Allocations", ["5 million", "100 million"])
    titles = ["The first `summary`", "Its peak RSS", "The index", *map(title_of, questions),
              "`top --at` a late time"]
    for row in zip(titles, *columns):
        print_row(*row)


def print_summary_costs(bench: Bench, *lengths: int) -> None:
    print_head("Allocations", ["Recording time", "Recording size", "The first `summary`",
                               "Its peak RSS", "Index size", "The next"])
    bench.record(programs.built(bench, "churn", 1, 0, programs.CHURN_DEPTH))
    set_up = bench.total("allocations")
    for pairs in lengths:
        recording = bench.record(programs.churn(bench, pairs=pairs))
        seconds, peak = run_for_memory(bench.heapledger("summary", RECORDING))
        again = run(bench.heapledger("summary", RECORDING))
        counted = bench.total("allocations") - set_up
        if counted != bench.scaled(pairs):
            raise Failure(f"{counted:,} allocations were counted, not {bench.scaled(pairs):,}")
        print_row(f"{counted:,}", duration(recording), megabytes(recording_bytes()),
                  duration(seconds), megabytes(peak), megabytes(INDEX.stat().st_size),
                  duration(again))


def memory(bench: Bench) -> None:
    """The analyzer's memory as the trace gets longer."""
    print_summary_costs(bench, programs.USUAL_PAIRS, 10 * programs.USUAL_PAIRS)


def billion(bench: Bench) -> None:
    """A billion allocations, counted exactly. It needs some 10 GB in TMPDIR."""
    print_summary_costs(bench, 1_000_000_000)


def memcheck_bytes(log: str, kind: str) -> str:
    return "".join(re.findall(rf"{kind} lost: ([\d,]+) bytes", log)) or "0"


def leaks(bench: Bench) -> None:
    """From starting the program to reading its leaks, beside memcheck. Bytes are lost/indirect."""
    print_head("Workload", ["`record` and `leaks`", "Our bytes", "memcheck", "Its bytes"])
    workloads = {"hoard": programs.hoard(bench, 1_000_000), "sqlite": programs.sqlite(),
                 "python": programs.python()}
    if bench.quick:
        workloads = {"hoard": workloads["hoard"]}
    for name, workload in programs.chosen(bench, workloads).items():
        ours, = bench.best(
            lambda: bench.record(workload) + run(bench.heapledger("leaks", RECORDING)))
        totals = bench.report("leaks")["totals"]
        theirs = run(workload, ["valgrind", "--leak-check=full", "--undef-value-errors=no"])
        log = Path("errors").read_text(errors="replace")
        print_row(name, duration(ours),
                  "/".join(f"{totals[verdict]['bytes']:,}" for verdict in ("lost", "indirect")),
                  duration(theirs),
                  "/".join(memcheck_bytes(log, kind) for kind in ("definitely", "indirectly")))


def retention(bench: Bench) -> None:
    """Ten million linked blocks: what the exit scan adds, then verdicts and dominators."""
    print_head("Shape", ["Exit scan", "`leaks`", "`graph --retainers`"])
    for shape in ("chain", "lost", "random"):
        form, *fate = ("chain", "lost") if shape == "lost" else (shape,)
        workload = programs.built(bench, "linked", form, bench.scaled(10_000_000), *fate)
        without, scanned = bench.best(lambda: bench.record(workload, "--no-scan"),
                                      lambda: bench.record(workload))
        cells = [duration(max(scanned - without, 0))]
        for command in (["leaks"], ["graph", "--retainers"]):
            cells.append(duration(run(bench.heapledger(*command, RECORDING))))
        print_row(shape, *cells)


def pause_cells(bench: Bench, launcher: list[str | Path], mode: str) -> list[str]:
    """The process's own fork, the longest stall that it saw, all pauses, and the whole scan."""
    command = [*launcher, *programs.built(bench, "stalled", bench.scaled(1000), mode).command]
    best = [math.inf] * 4
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True, bufsize=1) as process:
        def ask(request: str) -> float:
            assert process.stdin and process.stdout
            process.stdin.write(request + "\n")
            return float(process.stdout.readline())

        pid = int(ask("pid"))
        for _ in range(bench.runs):
            fork = ask("fork")
            ask("stall")
            shutil.rmtree("now", ignore_errors=True)
            taken = json.loads(output_of(
                bench.heapledger("snapshot", str(pid), "-o", "now", "--json").command))
            figures = fork, ask("stall"), taken["pause_ns"] / 1e9, taken["duration_ns"] / 1e9
            best = list(map(min, best, figures))
    return [*map(duration, best), f"{best[1] / best[0]:.1f}x"]


def pauses(bench: Bench) -> None:
    """How long a snapshot stalls a process with 1 GB of pointers, beside its own fork."""
    print_head("Process", ["Its fork", "Longest stall", "Paused", "Whole scan", "Stall to fork"])
    record = list(bench.heapledger("record", "--no-scan", "-o", RECORDING, "--").command)
    shutil.rmtree(RECORDING, ignore_errors=True)
    print_row("Untraced", *pause_cells(bench, [], "plain"))
    print_row("Traced", *pause_cells(bench, record, "plain"))
    print_row("With no twin", *pause_cells(bench, [], "filtered"))


def time_and_memory(bench: Bench, command: str, launcher: Command = ()) -> list[str]:
    seconds, peak = run_for_memory(invocation(bench, command), launcher)
    return [duration(seconds), megabytes(peak)]


def first_report(bench: Bench, command: str, launcher: Command = ()) -> list[str]:
    INDEX.unlink(missing_ok=True)
    return time_and_memory(bench, command, launcher)


def large_heap(bench: Bench) -> None:
    """First reports on a heap of 512 MiB, in blocks of 16 bytes, and those short of memory."""
    count = bench.scaled(1 << 24)
    print_head("Shape", ["`summary`", "Peak RSS"])
    for shape in ("table lost", "aged", "random"):
        form, *fate = shape.split()
        record_and_settle(bench, programs.built(bench, "linked", form, count, *fate))
        print_row(shape, *first_report(bench, "summary {}"))
    print()
    print_head("On a tree, under `ulimit -v` of 2 GiB",
               ["Time", "Peak RSS", "Time under `ulimit -d` of 256 MiB"])
    record_and_settle(bench, programs.built(bench, "linked", "tree", count))
    confined = ["summary {}", "html {} -o exported"]
    for command in ("top {}", "leaks {}", "graph {} --retainers", *confined):
        cells = first_report(bench, command, ["prlimit", f"--as={2 << 30}"])
        short = ["prlimit", f"--data={256 << 20}"]
        print_row(title_of(command), *cells,
                  first_report(bench, command, short)[0] if command in confined else "")


def extremes(bench: Bench) -> None:
    """Time and peak RSS with many snapshots of 20,000 blocks, and with many leaking stacks."""
    shapes = programs.chosen(bench, {
        "100-snapshots": programs.built(bench, "snapshots", bench.scaled(100)),
        "1000-snapshots": programs.built(bench, "snapshots", bench.scaled(1000)),
        "1M-stacks": programs.built(bench, "sprawl", bench.scaled(1_000_000)),
    })
    questions = ["summary {}", "top {}", "leaks {}", "html {} -o exported"]
    columns = []
    for workload in shapes.values():
        record_and_settle(bench, workload)
        INDEX.unlink(missing_ok=True)
        columns.append([" / ".join(time_and_memory(bench, command)) for command in questions])
    print_head("Command", shapes)
    for row in zip(["`summary` with no index", *map(title_of, questions[1:])], *columns):
        print_row(*row)


def open_in_chromium(path: Path) -> float:
    """Starts the browser, loads the page and paints it."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    return run(Workload(["chromium", "--headless", "--disable-gpu", "--disable-quic", *as_root,
                         "--no-first-run", "--disable-background-networking", "--disable-sync",
                         "--disable-component-update", "--user-data-dir=browser",
                         "--screenshot=page.png", path.resolve().as_uri()]))


def page(bench: Bench) -> None:
    """The HTML report's size, and how long Chromium takes to start and show it."""
    if not shutil.which("chromium"):
        print("This needs `chromium` on the PATH.")
        return
    print_head("Workload", ["`summary`", "`html`", "Size", "Opening it", "Opening a blank page"])
    report, blank = Path("report.html"), Path("blank.html")
    blank.touch()
    workloads = {"clang": programs.clang(), "python": programs.python(),
                 "10000-processes": programs.short_processes(bench.scaled(10_000))}
    for name, workload in programs.chosen(bench, workloads).items():
        bench.record(workload)
        writing = bench.best(bench.first_summary,
                             lambda: run(bench.heapledger("html", RECORDING, "-o", report)))
        opening = bench.best(lambda: open_in_chromium(report), lambda: open_in_chromium(blank))
        print_row(name, *map(duration, writing), megabytes(report.stat().st_size),
                  *map(duration, opening))


SECTIONS = [commands, lengths, memory, billion, leaks, retention, pauses, large_heap, extremes,
            page]
