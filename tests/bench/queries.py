"""What SQL and the calls of heapledger.h cost."""
import re
import subprocess
import time
from pathlib import Path

import programs
from measure import (RECORDING, Bench, Failure, Workload, duration, megabytes, print_head,
                     print_row, run)

GROUP_BY = "SELECT alloc_callsite_id, sum(size) FROM allocation GROUP BY 1"
LARGE_QUERIES = {
    "Group by call site": GROUP_BY,
    "Group by size, in SQLite's sorter": "SELECT size, count(*) FROM allocation GROUP BY 1",
    "Read every column": "SELECT * FROM allocation LIMIT 1",
}
SCOPES = {"category": 200_000_000, "label": 10_000_000, "timed": 10_000_000}
POLL_SECONDS = 0.02


def group_by(bench: Bench) -> None:
    """A first GROUP BY, beside `summary` and beside sqlite3 on a native table of the same rows."""
    print_head("Workload", ["Rows", "`sql`", "`summary`", "sqlite3"])
    workloads = {"churn": programs.churn(bench), "python": programs.python()}
    for name, workload in programs.chosen(bench, workloads).items():
        bench.record(workload)
        run(bench.heapledger("export", RECORDING, "--format", "sqlite", "-o", "native.db"))
        times = bench.best(lambda: run(bench.heapledger("sql", RECORDING, GROUP_BY)),
                           bench.first_summary,
                           lambda: run(Workload(["sqlite3", "native.db", GROUP_BY])))
        print_row(name, f"{bench.total('allocations'):,}", *map(duration, times))


def run_for_anonymous_memory(workload: Workload) -> tuple[float, int]:
    """The kernel keeps no peak of this, so it is polled."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(workload.command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))))
            time.sleep(POLL_SECONDS)
    if process.returncode:
        raise Failure(f"status {process.returncode} from {workload.command}")
    return time.perf_counter() - start, peak * 1024


def large_sql(bench: Bench) -> None:
    """Queries of 100 million allocations. It needs some 8 GB in TMPDIR."""
    bench.record(programs.churn(bench, pairs=100_000_000))
    print_head("Query", ["Time", "Peak anonymous memory"])
    for name, query in LARGE_QUERIES.items():
        seconds, peak = run_for_anonymous_memory(bench.heapledger("sql", RECORDING, query))
        print_row(name, duration(seconds), megabytes(peak))


def scopes(bench: Bench) -> None:
    """The time to open and close a scope of heapledger.h."""
    print_head("Scope", ["Untraced", "Traced"])
    for kind, usual_count in SCOPES.items():
        count = bench.scaled(usual_count)
        workload = Workload([*programs.built(bench, "scopes").command, kind, str(count)])
        times = bench.best(lambda: run(workload), lambda: bench.record(workload))
        print_row(kind, *(f"{seconds / count * 1e9:.1f} ns" for seconds in times))


SECTIONS = [group_by, large_sql, scopes]
