"""Prints the benchmarks as Markdown. Run it through scripts/bench, on a quiet machine.

A section is a function in a module's SECTIONS: its docstring is the caption, and it prints a table.
"""
import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

import analysis
import findings
import keeper
import queries
import recording
from measure import Bench, Failure

SECTIONS = {section.__name__: section
            for module in (recording, analysis, queries, findings, keeper)
            for section in module.SECTIONS}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--list", action="store_true", help="describe the sections")
    parser.add_argument("--quick", action="store_true", help="small inputs, only to try it out")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--workloads", default="", metavar="NAME,...", help="only these")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
    return options


def describe_machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{len(models)} cores of {models[0]}, {system}, Linux {platform.release()}"


def main() -> None:
    options = parse_options()
    if options.list:
        for name, section in SECTIONS.items():
            print(f"{name:12}{section.__doc__}")
        return
    bench = Bench(options.build.resolve(), 1 if options.quick else options.runs, options.quick,
                  options.workloads.replace(",", " ").split())
    print(f"{describe_machine()}. Wall time unless marked CPU, best of {bench.runs}.")
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory(prefix="heapledger-bench-") as scratch:
            os.chdir(scratch)
            SECTIONS[name](bench)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
