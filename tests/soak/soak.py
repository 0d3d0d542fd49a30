"""Takes servers under load through rounds of attach and detach, and prints a Markdown table."""
import argparse
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

from services import PATIENCE_SECONDS, SERVICES, Connection, Service

RECORDED_SECONDS = 0.05
REST_SECONDS = 0.002
ROUNDS_PER_CHECK = 10


class Client(threading.Thread):
    """Sends requests until it is stopped, and reconnects after every `per_connection`."""

    def __init__(self, service: Service, port: int, first: int, per_connection: int) -> None:
        super().__init__(daemon=True)
        self.service, self.port, self.first = service, port, first
        self.per_connection = per_connection
        self.requests, self.slowest = 0, 0.0
        self.failures: list[str] = []
        self.stopping = threading.Event()

    def request(self, connection: Connection) -> None:
        number = b"%d" % (self.first + self.requests)
        began = time.monotonic()
        self.requests += 1
        answer = self.service.ask(connection, number)
        self.slowest = max(self.slowest, time.monotonic() - began)
        if answer != number:
            raise ValueError(f"{answer!r} in place of {number!r}")

    def converse(self) -> None:
        connection = Connection(self.port)
        try:
            for _ in range(self.per_connection):
                self.request(connection)
                if self.stopping.wait(REST_SECONDS):
                    return
        finally:
            connection.close()

    def run(self) -> None:
        while not self.stopping.wait(REST_SECONDS):
            try:
                self.converse()
            except (OSError, ValueError, struct.error) as error:
                self.failures.append(repr(error))


def attempts(clients: list[Client]) -> int:
    """It rises even if the server has died."""
    return sum(client.requests + len(client.failures) for client in clients)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_service(service: Service, port: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return Client(service, port, 1, 1).converse()
        except (OSError, ValueError, struct.error):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def family(pid: int) -> set[int]:
    found = {pid}
    try:
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            found.update(*(family(int(child)) for child in listing.read_text().split()))
    except OSError:
        pass  # It has just ended.
    return found


def lasting_family(pid: int) -> list[str]:
    before = family(pid)
    time.sleep(2)
    return [str(member) for member in sorted(before & family(pid))]


class Soak:
    def __init__(self, heapledger: str, recording: Path, pids: list[str]) -> None:
        self.heapledger, self.recording, self.pids = heapledger, str(recording), pids
        self.seconds: dict[str, list[float]] = {"attach": [], "detach": [], "summary": []}

    def run(self, command: str, *arguments: str) -> str:
        began = time.monotonic()
        done = subprocess.run([self.heapledger, command, *arguments], text=True,
                              capture_output=True)
        self.seconds[command].append(time.monotonic() - began)
        if done.returncode:
            raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr}")
        return done.stdout

    def check_recording(self) -> None:
        processes = json.loads(self.run("summary", "--json", "--limit", "0", self.recording))
        for process in processes["processes"]:
            if process["unmatched_frees"] or process["overlaps"] or process["ending"] == "running":
                raise RuntimeError(f"the recording is not exact: {process}")
        if not any(process["allocations"] for process in processes["processes"]):
            raise RuntimeError("the recording has no allocation")

    def one_round(self, number: int, clients: list[Client]) -> None:
        self.run("attach", "-o", self.recording, *self.pids)
        before = attempts(clients)
        time.sleep(RECORDED_SECONDS)
        while attempts(clients) < before + 4 * len(clients):
            time.sleep(REST_SECONDS)
        self.run("detach", *self.pids)
        if number % ROUNDS_PER_CHECK == 0:
            self.check_recording()
        while os.path.exists(self.recording):  # Its keeper may still be writing the index.
            shutil.rmtree(self.recording, ignore_errors=True)


def put_through(name: str, home: Path, port: int, pid: int, options: argparse.Namespace) -> bool:
    service = SERVICES[name]
    await_service(service, port)
    clients = [Client(service, port, 10**8, sys.maxsize), Client(service, port, 10**9, 20)]
    for client in clients:
        client.start()
    soak = Soak(options.heapledger, home / "recording", lasting_family(pid))
    try:
        for number in range(options.rounds):
            soak.one_round(number, clients)
    finally:
        for client in clients:
            client.stopping.set()
            client.join()
    failures = [failure for client in clients for failure in client.failures]
    times = (median(soak.seconds["attach"]), median(soak.seconds["detach"]),
             max(client.slowest for client in clients))
    print(f"| {name} | {len(soak.pids)} | {sum(client.requests for client in clients):,} |",
          f"{len(failures)} |", *(f"{seconds * 1000:.0f} ms |" for seconds in times), flush=True)
    for failure in failures[:5]:
        print(f"{name}: {failure}", file=sys.stderr)
    return not failures


def soak_service(name: str, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile("w+") as log:
        home, port = Path(directory), free_port()
        server = subprocess.Popen(SERVICES[name].command(home, port), cwd=home, stdout=log,
                                  stderr=log, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            return put_through(name, home, port, server.pid, options)
        except (OSError, RuntimeError) as error:
            log.seek(0)
            print(f"{name}: {error}\n{log.read()[-1000:]}", file=sys.stderr)
            return False
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heapledger", required=True)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("servers", nargs="*", default=list(SERVICES))
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.servers) <= set(SERVICES):
        parser.error(f"give at least one round, and servers among {', '.join(SERVICES)}")
    print("| Server | Processes | Requests | Failed | `attach` | `detach` | Slowest request |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    return 0 if all([soak_service(name, options) for name in options.servers]) else 1


if __name__ == "__main__":
    sys.exit(main())
