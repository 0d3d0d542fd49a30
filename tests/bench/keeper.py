"""What the keeper costs, and whether it holds a busy server to its bound."""
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import programs
from measure import (RECORDING, Bench, Failure, Usage, Workload, adopting_orphans, duration,
                     megabytes, orphans_usage, output_of, print_head, print_row, run)

PAGE = os.sysconf("SC_PAGE_SIZE")
SOAK_KEEP = 256 << 20
SOAK_TOLERANCE = 1.25
SOAK_PARTS = 4  # The leak starts with the last.
LEAKED_VALUE_BYTES = 4000
LEAKED_BYTES = 100_000_000
LEAK_STEPS = 500


def heaptrack_usage(workload: Workload) -> Usage:
    """Of its interpreter and its compressor, when they are run on a raw recording."""
    script = Path(shutil.which("heaptrack") or "heaptrack").resolve()
    opens_window = "--record-only" in output_of([script, "--help"])
    run(workload, [script, *["--record-only"] * opens_window, "--raw", "-o", "heaptrack"])
    raw = next(Path().glob("heaptrack.raw.*"))
    packer = "zstd" if raw.suffix == ".zst" else "gzip"
    run(Workload([packer, "-df", raw]))
    interpreter = next(script.parent.parent.glob("lib*/heaptrack/libexec/heaptrack_interpret"))
    run(Workload(["/usr/bin/time", "--format=%U %S %M", "--output=usage", "sh", "-c",
                  f'"$0" <heaptrack.raw | {packer} -c >/dev/null', interpreter]))
    Path("heaptrack.raw").unlink()
    user, system, kilobytes = Path("usage").read_text().split()
    return Usage(float(user) + float(system), int(kilobytes) * 1024)


def keeper(bench: Bench) -> None:
    """The CPU time and peak RSS of what runs beside the program: ours / heaptrack's interpreter."""
    print_head("Workload", ["CPU time", "Memory", "First summary"])
    for name, workload in programs.core(bench).items():
        with adopting_orphans():
            bench.record(workload)
        ours = orphans_usage()
        bench.record(workload)
        summary = run(bench.heapledger("summary", RECORDING))
        theirs = heaptrack_usage(workload)
        print_row(name, f"{duration(ours.cpu)} / {duration(theirs.cpu)}",
                  f"{megabytes(ours.memory)} / {megabytes(theirs.memory)}", duration(summary))


def keeper_rate(bench: Bench) -> None:
    """How fast the keeper can fold, on its one core. A program may not be faster for long."""
    print_head("Workload", ["Events", "Events a second", "Trace a second"])
    for name, workload in programs.core(bench).items():
        bench.record(workload, "--keep", "all", "--no-scan")
        events = bench.total("allocations") + bench.total("frees")
        size = sum(path.stat().st_size for path in RECORDING.glob("*.lz4"))
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        seconds = run(bench.heapledger("index", "--keep", "1MB", RECORDING), one_core)
        print_row(name, f"{events:,}", f"{events / seconds / 1e6:.1f} million",
                  megabytes(size / seconds))


# ---- The soak -----------------------------------------------------------------------------------

def disk_bytes() -> int:
    listing = subprocess.run(["du", "-sk", RECORDING], capture_output=True, text=True).stdout
    return int(listing.split()[0]) * 1024


def family_memory(pid: int) -> int:
    """The largest RSS of a process and its children."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * PAGE
    except OSError:
        return 0
    return max([own, *(family_memory(int(child)) for child in children)])


class Soak:
    """redis under load, with a keeper. A second link to each segment keeps the whole trace."""

    def __init__(self, bench: Bench) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.bench = bench
        self.disk = self.memory = 0
        self.is_over = threading.Event()
        self.whole = Path("whole")
        self.whole.mkdir()
        self.server = subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""],
            env=os.environ | {"HEAPLEDGER_OUTPUT": str(RECORDING),
                              "LD_PRELOAD": str(bench.build / "libheapledger.so")},
            stdout=subprocess.DEVNULL)
        self.connection = self.connect()
        self.keeper = subprocess.Popen(
            bench.heapledger("index", "--follow", "--keep", str(SOAK_KEEP), RECORDING).command,
            stdout=subprocess.DEVNULL)
        self.load = subprocess.Popen(
            ["redis-benchmark", "-h", "127.0.0.1", "-p", str(self.port), "-l", "-q", "-r", "100000",
             "-n", "1000000", "-P", "32", "-t", "set,get,hset"],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def connect(self) -> socket.socket:
        deadline = time.monotonic() + programs.SERVER_START_SECONDS
        while time.monotonic() < deadline:
            try:
                return socket.create_connection(("127.0.0.1", self.port))
            except OSError:
                time.sleep(0.01)
        self.server.kill()
        raise Failure("redis-server did not start")

    def link_traces(self) -> None:
        for trace in RECORDING.glob("*.lz4"):
            if not (self.whole / trace.name).exists():
                os.link(trace, self.whole / trace.name)

    def sample(self) -> None:
        while not self.is_over.wait(0.1):
            self.link_traces()
            self.disk = max(self.disk, disk_bytes())
            self.memory = max(self.memory, family_memory(self.keeper.pid))

    def leak(self, size: float) -> None:
        count = round(size / LEAKED_VALUE_BYTES)
        words = [b"RPUSH", b"never_read", *[b"x" * LEAKED_VALUE_BYTES] * count]
        if count:
            self.connection.sendall(b"*%d\r\n" % len(words) + b"".join(
                b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
            self.connection.recv(100)

    def leak_steadily(self, seconds: float) -> None:
        start, leaked = time.monotonic(), 0.0
        while leaked < 1 and not self.is_over.wait(seconds / LEAK_STEPS):
            share = min((time.monotonic() - start) / seconds, 1)
            with contextlib.suppress(ConnectionError):  # The server is being stopped.
                self.leak((share - leaked) * LEAKED_BYTES)
            leaked = share

    def serve(self, seconds: float, leaks: bool) -> list[float]:
        """Returns the time of each summary."""
        end, times = time.monotonic() + seconds, list[float]()
        if leaks:
            # It goes on while `growth` is asked, as a real one would.
            threading.Thread(target=self.leak_steadily, args=(seconds * 1.1,), daemon=True).start()
        while time.monotonic() < end:
            times.append(run(self.bench.heapledger("summary", RECORDING)))
            time.sleep(max(0, min(2, end - time.monotonic())))
        return times

    def end(self) -> None:
        self.load.kill()
        self.load.wait()
        self.server.send_signal(signal.SIGTERM)
        self.server.wait()
        self.is_over.set()


def totals_of(bench: Bench, recording: Path) -> dict[str, int]:
    summary = json.loads(output_of(bench.heapledger("summary", recording, "--json").command))
    keys = ("allocations", "frees", "allocated_bytes", "peak_bytes", "live_bytes", "complete")
    return {key: summary["processes"][0][key] for key in keys}


def soak(bench: Bench) -> None:
    """redis under load with --keep 256M, leaking in the last quarter, for SOAK_SECONDS (1200)."""
    # The unfolded trace needs about 5 MB of the disk for each second.
    seconds = float(os.environ.get("SOAK_SECONDS", 12 if bench.quick else 1200))
    print_head("Until", ["Largest directory", "Keeper's memory", "Median summary", "Slowest"])
    service, largest = Soak(bench), 0
    sampler = threading.Thread(target=service.sample)
    sampler.start()
    try:
        for part in range(1, SOAK_PARTS + 1):
            times = sorted(service.serve(seconds / SOAK_PARTS, part == SOAK_PARTS))
            print_row(f"{seconds * part / SOAK_PARTS:.0f} s", megabytes(service.disk),
                      megabytes(service.memory), duration(times[len(times) // 2]),
                      duration(times[-1]))
            largest = max(largest, service.disk)
            service.disk = service.memory = 0
        growth = bench.report("growth", "--limit", "1")
    finally:
        service.end()
        sampler.join()
    service.link_traces()
    usage = os.wait4(service.keeper.pid, 0)[2]
    totals = totals_of(bench, RECORDING)
    print(f"\n{totals['allocations']:,} allocations. The keeper took "
          f"{duration(usage.ru_utime + usage.ru_stime)} of CPU time. {growth['finding']}")
    if totals != totals_of(bench, service.whole):
        raise Failure("the totals differ from those of the unfolded trace")
    if not growth["sites"] or growth["sites"][0]["bytes"] < LEAKED_BYTES / 2:
        raise Failure("growth does not name the leak")
    if largest > SOAK_KEEP * SOAK_TOLERANCE:
        raise Failure("the directory passed its bound")
    print("The totals equal those of the unfolded trace.")


SECTIONS = [keeper, keeper_rate, soak]
