"""usage: scenes.py SCENE

What tests/e2e/python.c records. A bytes(300) takes 333 bytes in every version.
"""
import gc
import importlib
import os
import sys
import time
from typing import Any, Callable, Iterator

kept: list[Any] = []
gaps: list[int] = []
replies: dict[int, bytes] = {}


class Node:
    def __init__(self) -> None:
        self.parent = self
        self.payload = bytes(300)


def keep(count: int) -> None:
    for _ in range(count):
        kept.append(bytes(300))


def wait() -> None:
    print("ready", os.getpid(), flush=True)
    sys.stdin.readline()


def plain() -> None:
    keep(1000)


def hoard() -> None:
    """It outweighs the imports, even where those must be compiled."""
    keep(30000)


def rows() -> Iterator[None]:
    while True:
        keep(1)
        yield


def drain(source: Iterator[None]) -> None:
    for _ in range(30):
        next(source)


def in_thread() -> None:
    keep(40)


def in_forked() -> None:
    keep(50)


def in_spawned() -> None:
    keep(60)


def callers() -> None:
    import multiprocessing
    import threading
    source = rows()
    next(source)
    drain(source)
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    for child in (multiprocessing.get_context("fork").Process(target=in_forked),
                  multiprocessing.get_context("spawn").Process(target=in_spawned)):
        child.start()
        child.join()


def deep(depth: int = 3000) -> None:
    sys.setrecursionlimit(4000)
    if depth:
        deep(depth - 1)
    else:
        keep(10)


def make_garbage() -> None:
    gc.disable()
    for _ in range(1000):
        Node()


def spin() -> None:
    while True:
        sorted(os.listdir("/"), key=lambda name: name * 2)


def healthy() -> None:
    import threading
    started = threading.Event()

    def sleep_with(held: list[Node]) -> None:
        started.set()
        time.sleep(1000)

    threading.Thread(target=lambda: sleep_with([Node() for _ in range(100)]), daemon=True).start()
    started.wait()
    for _ in range(3):
        threading.Thread(target=spin, daemon=True).start()
    make_garbage()


def lose_cycle(faulty: Any) -> None:
    faulty.lose_reference(Node())


def leaky() -> None:
    faulty = importlib.import_module("faulty")
    make_garbage()
    for _ in range(1000):
        faulty.lose_bytes()
        lose_cycle(faulty)


def lose_under_text() -> None:
    """Each string takes the block that has just held pointers to a lost object."""
    faulty = importlib.import_module("faulty")
    for number in range(10**9, 10**9 + 1000):
        pointers = [bytes(300)] * 8
        faulty.lose_reference(pointers[0])
        pointers.clear()
        kept.append(str(number))


def lose_under_wide_text() -> None:
    """A small set also points into itself."""
    faulty = importlib.import_module("faulty")
    for number in range(1000):
        pointers = [frozenset([number])] * 11
        faulty.lose_reference(pointers[0])
        pointers.clear()
        kept.append(chr(0x1F600) * 3)


def lose_from_lists() -> None:
    faulty = importlib.import_module("faulty")
    for length in [8, 100] * 500:
        queue: list[Any] = [None] * length
        queue[-1] = bytes(300)
        faulty.lose_reference(queue.pop())
        kept.append(queue)


def ghost() -> None:
    """What looks like an empty list, whose table is the inside of a tuple."""
    import struct
    items = tuple(bytes(300) for _ in range(30))
    table = id(items) + sys.getsizeof(items) - 16 - 8 * len(items)
    links = [id(kept)] * 2
    kept.extend([items, struct.pack("7Q", *links, 1, id(list), 0, table, len(items))])


def scratch(request: int) -> int:
    return len([request * 1000 + i for i in range(5)])


def remember(request: int) -> None:
    replies[request] = bytes(300)


def cache() -> None:
    for request in range(20000):
        remember(request)
        scratch(request)
        if request % 200 == 0:
            time.sleep(0.012)


class Registry:
    entries: list[bytes] = []


def register() -> None:
    Registry.entries.append(bytes(300))


def registry() -> None:
    """Each caches the list in its instructions. One of them has it in an aligned word."""
    for padding in range(8):
        body = "    len(kept)\n" * (padding % 4) + "    unused = 0\n" * (padding // 2)
        exec(f"def use_{padding}():\n{body}    return Registry.entries", globals())
        for _ in range(100):
            globals()[f"use_{padding}"]()
            register()


def make_and_drop(maker: Callable[[int], Any], number: int) -> None:
    maker(number)


def make_and_keep(maker: Callable[[int], Any], number: int) -> None:
    kept.append(maker(number))


def reuse() -> None:
    """Four kinds of object in five blocks, since a dictionary has its keys apart."""
    makers: list[Callable[[int], Any]] = [lambda n: (n, n), lambda n: [], lambda n: {"n": n}, float]
    for maker in makers:
        for _ in range(10000):
            make_and_drop(maker, 7)
            make_and_keep(maker, 7)


def outgrow() -> None:
    table: dict[str, None] = {}
    for key in "abcdefgh":
        table[key] = None


def keep_record() -> None:
    kept.append({"a": None})


def calculate(x: float) -> float:
    return (x * x + x * 2.0) * (x * 3.0 + x * x) - (x * 4.0 + x * x) * (x * 5.0 + x * 6.0)


def keep_sample(x: float) -> None:
    kept.append(x * x)


def reuse_unseen() -> None:
    """Old keys and intermediate floats go to their free lists past any destructor."""
    for _ in range(20000):
        outgrow()
        keep_record()
    for _ in range(20000):
        calculate(1.5)
        keep_sample(1.5)


def drop_nested() -> None:
    wrappers: list[Callable[[Any], Any]] = [lambda x: (x,), lambda x: [x], lambda x: {"x": x}]
    for wrap in wrappers:
        chain = None
        for _ in range(30000):
            chain = wrap(chain)


def nested() -> None:
    import threading
    threading.stack_size(1 << 18 if sys.version_info < (3, 13) else 1 << 22)
    threading.Thread(target=drop_nested).start()


def note() -> None:
    kept.append(bytes(200))


def pin() -> None:
    batch = []
    for number in range(100000):
        batch.append(bytes(200))
        if number % 500 == 0:
            note()
    del batch
    wait()
    keep(1)
    time.sleep(0.3)


def layout() -> None:
    objects = [bytes(300) for _ in range(2000)]
    print(sorted(abs(id(b) - id(a)) for a, b in zip(objects, objects[1:]))[1000])


def packages() -> None:
    importlib.import_module("shop.orders").load(kept)
    keep(100)


def open_gaps() -> None:
    """Frees only those tuples whose links end a page, so that the object starts the next."""
    for length in range(21, 56):
        for made in [(None,) * length for _ in range(400)]:
            if id(made) % 4096:
                kept.append(made)
            else:
                gaps.append(length)


def fill_gaps() -> None:
    for length in gaps:
        kept.append((None,) * length)


def trace() -> None:
    importlib.import_module("tracemalloc").start()


def steps() -> None:
    keep(5000)
    make_garbage()
    print("ready", os.getpid(), flush=True)
    for line in sys.stdin:
        globals()[line.strip()]()
        print("done", flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
