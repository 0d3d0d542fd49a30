"""usage: witnessed.py ROUNDS [MODULE...]

Imports, compiles, and runs threads, generators and tasks in front of witness.c; then the unit tests
of each MODULE.
"""
import importlib
import sys
from typing import Any, Iterator


def größe(depth: int) -> Iterator[str]:
    try:
        yield from größe(depth - 1) if depth else map(str, range(300, 310))
        raise KeyError(depth)
    except KeyError as error:
        yield repr(error)


def work(number: int) -> None:
    import ast
    import json
    import re
    source = "\n" * (number * 130) + f"def 规则_{number}(n):\n return [str(i)\n\n for i in n]"
    names: dict[str, Any] = {}
    exec(compile(ast.parse(source), f"règle_{number}.py", "exec"), names)
    rows = sorted(names[f"规则_{number}"](range(50)), key=lambda row: str(row) * 2)
    json.loads(json.dumps({"rows": rows}, indent=1), object_hook=lambda fields: [fields])
    re.sub(f"[0-{number % 10}]+", lambda match: match[0] * 2, " ".join(größe(number % 20)))


def run(rounds: int) -> None:
    import threading
    threads = [threading.Thread(target=work, args=(number,)) for number in range(rounds)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


async def task(number: int) -> None:
    await asyncio.sleep(0)
    work(number)


async def serve(rounds: int) -> None:
    await asyncio.gather(*map(task, range(rounds)))


if __name__ == "__main__":
    import asyncio
    witness = importlib.import_module("witness")
    sys.setswitchinterval(1e-5)
    witness.start()
    run(int(sys.argv[1]))
    asyncio.run(serve(int(sys.argv[1])))
    if sys.argv[2:]:
        importlib.import_module("unittest").main(None, argv=sys.argv[1:], exit=False, buffer=True)
    witness.stop()
