"""The programs that are measured."""
import socket
import subprocess
import time
from pathlib import Path

from measure import Bench, Failure, Workload

INPUTS = Path(__file__).resolve().parent / "workloads"
USUAL_PAIRS = 5_000_000
CHURN_DEPTH = 16
SERVER_START_SECONDS = 30


def built(bench: Bench, name: str, *arguments: int | str) -> Workload:
    return Workload([bench.build / "tests/bench" / name, *map(str, arguments)])


def churn(bench: Bench, threads: int = 1, pairs: int = USUAL_PAIRS) -> Workload:
    return built(bench, "churn", threads, bench.scaled(pairs), CHURN_DEPTH)


def hoard(bench: Bench, blocks: int) -> Workload:
    return built(bench, "hoard", bench.scaled(blocks))


def short_processes(count: int) -> Workload:
    return Workload(["sh", "-c", f"for i in $(seq {count}); do /bin/true; done"])


def redis(requests: int) -> Workload:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])

    def call(tool: str, *arguments: str) -> bool:
        command = [tool, "-h", "127.0.0.1", "-p", port, *arguments]
        return subprocess.run(command, capture_output=True).returncode == 0

    def client() -> None:
        deadline = time.monotonic() + SERVER_START_SECONDS
        while not call("redis-cli", "ping"):
            if time.monotonic() > deadline:
                raise Failure("redis-server did not start")
            time.sleep(0.005)
        served = call("redis-benchmark", "-n", str(requests), "-r", "100000", "-P", "32",
                      "-t", "set,get,lpush,hset")
        if not (call("redis-cli", "shutdown", "nosave") and served):
            raise Failure("redis-benchmark failed")

    server = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    return Workload(server, client=client)


def core(bench: Bench) -> dict[str, Workload]:
    """The workloads that the recorder was tuned on."""
    return chosen(bench, {
        "churn-1": churn(bench, 1),
        "churn-2": churn(bench, 2),
        "python": python(),
        "sqlite": sqlite(),
        "clang": clang(),
    })


def others(bench: Bench) -> dict[str, Workload]:
    return chosen(bench, {
        "perl": Workload(["perl", INPUTS / "index.pl", str(bench.scaled(40_000))]),
        "cmake": Workload(["cmake", f"-DCOUNT={bench.scaled(40_000)}",
                           "-P", INPUTS / "targets.cmake"]),
        "redis": redis(bench.scaled(200_000)),
        "handoff": built(bench, "handoff", bench.scaled(USUAL_PAIRS)),
        "make": Workload(["make", "-j2", "-f", INPUTS / "build.mk", f"ROUNDS={bench.scaled(15)}"]),
    })


def python() -> Workload:
    return Workload(["/usr/bin/python3", INPUTS / "parse.py"],
                    {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0", "HEAPLEDGER_NO_PYTHON": "1"})


def sqlite() -> Workload:
    return Workload(["sqlite3", ":memory:", f'.read "{INPUTS}/orders.sql"'])


def clang() -> Workload:
    return Workload(["clang++", "-O2", "-c", INPUTS / "compile.cpp", "-o", "/dev/null"])


def chosen(bench: Bench, workloads: dict[str, Workload]) -> dict[str, Workload]:
    return {name: each for name, each in workloads.items() if name in (bench.only or workloads)}
