"""The servers: how each is started, and how it is asked to give a number back."""
import glob
import os
import shutil
import socket
import struct
import subprocess
from dataclasses import dataclass
from io import BufferedRWPair
from pathlib import Path
from typing import Callable

SOURCES = Path(__file__).parent / "servers"
NOBODY = 65534
PATIENCE_SECONDS = 30


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.stream: BufferedRWPair = self.socket.makefile("rwb")
        self.is_greeted = False

    def send(self, message: bytes) -> None:
        self.socket.sendall(message)

    def close(self) -> None:
        self.stream.close()
        self.socket.close()


def ask_http(connection: Connection, number: bytes) -> bytes:
    connection.send(b"GET /%s HTTP/1.1\r\nHost: localhost\r\n\r\n" % number)
    length = 0
    while line := connection.stream.readline().strip().lower():
        if line.startswith(b"content-length:"):
            length = int(line.split(b":")[1])
    return connection.stream.read(length)


def ask_redis(connection: Connection, number: bytes) -> bytes:
    connection.send(b"SET k%s %s\r\nGET k%s\r\nDEL k%s\r\n" % ((number,) * 4))
    return [connection.stream.readline() for _ in range(4)][2].strip()


def last_postgres_row(connection: Connection) -> bytes:
    """Reads until the server is ready again. A row starts with a count and a length."""
    row, kind = b"", b""
    while kind != b"Z":
        kind, length = struct.unpack("!ci", connection.stream.read(5))
        body = connection.stream.read(length - 4)
        if kind == b"D":
            row = body[6:]
    return row


def ask_postgres(connection: Connection, number: bytes) -> bytes:
    if not connection.is_greeted:
        greeting = b"\0\3\0\0user\0postgres\0\0"
        connection.send(struct.pack("!i", len(greeting) + 4) + greeting)
        last_postgres_row(connection)
        connection.is_greeted = True
    query = b"SELECT max(n) FROM generate_series(%s - 500, %s) n\0" % (number, number)
    connection.send(b"Q" + struct.pack("!i", len(query) + 4) + query)
    return last_postgres_row(connection)


def redis(home: Path, port: int) -> list[str]:
    return ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(home),
            "--save", "1 1"]


def nginx(home: Path, port: int) -> list[str]:
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{kind}_temp_path {home};" for kind in kinds)
    (home / "nginx.conf").write_text(
        f"daemon off; worker_processes 2; pid {home}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; keepalive_requests 1000000000; {paths}\n"
        f"server {{ listen 127.0.0.1:{port}; location ~ ^/(.*) {{ return 200 $1; }} }} }}\n")
    return [shutil.which("nginx") or "/usr/sbin/nginx", "-c", str(home / "nginx.conf")]


def postgres(home: Path, port: int) -> list[str]:
    """It refuses to run as root."""
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
    demote = []
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        demote = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    subprocess.run([*demote, f"{programs}/initdb", "-N", "-A", "trust", "-U", "postgres", "data"],
                   cwd=home, check=True, capture_output=True)
    return [*demote, f"{programs}/postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port),
            "-k", ""]


@dataclass(frozen=True)
class Service:
    command: Callable[[Path, int], list[str]]
    ask: Callable[[Connection, bytes], bytes]


def script(source: str, *interpreter: str) -> Service:
    return Service(lambda home, port: [*interpreter, str(SOURCES / source), str(port)], ask_http)


SERVICES = {
    "redis": Service(redis, ask_redis),
    "nginx": Service(nginx, ask_http),
    "postgres": Service(postgres, ask_postgres),
    "python": script("echo.py", "/usr/bin/python3"),
    "node": script("echo.cjs", "node"),
    "java": script("Echo.java", "java", "-Dsun.net.httpserver.nodelay=true"),
}
