"""usage: compare.py WITNESS_OUTPUT TOP_JSON

Fails unless both give each Python stack the same count. Prints how many objects that is.
"""
import json
import sys
from collections import Counter
from pathlib import Path

witnessed: Counter[str] = Counter()
for line in Path(sys.argv[1]).read_text(encoding="unicode_escape").split("\n")[:-1]:
    count, _, stack = line.partition(" ")
    witnessed[stack] += int(count)

recorded: Counter[str] = Counter()
for site in json.loads(Path(sys.argv[2]).read_bytes())["sites"]:
    recorded["".join(f"{frame['function']} {frame['file']}:{frame['line'] or 0};"
                     for frame in site["stack"] if frame["language"] == "python")] += site["blocks"]

for whose, extra in ("witnessed", witnessed - recorded), ("recorded", recorded - witnessed):
    for stack, blocks in extra.most_common(3):
        print(f"only {whose}: {blocks} of {stack[:400]}", file=sys.stderr)
print(sum(recorded.values()), "objects,", len(recorded), "stacks")
sys.exit(witnessed != recorded)
