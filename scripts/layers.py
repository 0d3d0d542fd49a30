#!/usr/bin/python3
"""usage: scripts/layers.py [CHECKOUT]

Checks every #include against the order in scripts/layers.txt, and names each line that breaks it.
"""
import re
import sys
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional

TABLE = "scripts/layers.txt"
UNLISTED = "*"
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


class Layer(NamedTuple):
    rank: int
    is_one_module: bool


Layers = Dict[Path, Dict[str, Layer]]  # By root, and then by folder.


class Place(NamedTuple):
    root: Path
    folder: str  # As the table has it. It is empty for a file at the top of its root.


class Include(NamedTuple):
    source: Path
    line: int
    target: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.target}"


def read_layers(table: Path) -> Layers:
    layers: Layers = {}
    folders: Dict[str, Layer] = {}
    for rank, line in enumerate(table.read_text().splitlines()):
        words = line.partition("#")[0].split()
        if words and words[0].startswith("["):
            folders = layers.setdefault(Path(words[0].strip("[]")), {})
        else:
            folders.update((word.strip("()"), Layer(rank, word[0] == "(")) for word in words)
    return layers


def place_of(path: Path, layers: Layers) -> Place:
    root = next(root for root in layers if root in path.parents)
    first, *rest = path.relative_to(root).parts
    if not rest:
        return Place(root, "")
    unlisted = first not in layers[root] and UNLISTED in layers[root]
    return Place(root, UNLISTED if unlisted else first)


def read_includes(checkout: Path, files: List[Path], layers: Layers) -> Iterator[Include]:
    """Those that lead to one of the files. The others are generated, or the public header."""
    known = set(files)
    bases = [*layers, *sorted({path.parent for path in files if "arch" in path.parts})]
    for source in files:
        near = [source.parent, place_of(source, layers).root]
        for line, text in enumerate((checkout / source).read_text().splitlines(), 1):
            match = INCLUDE.match(text)
            targets = [base / match[1] for base in near + bases] if match else []
            target = next((path for path in targets if path in known), None)
            if target:
                yield Include(source, line, target)


def order_fault(include: Include, layers: Layers) -> Optional[str]:
    source, target = place_of(include.source, layers), place_of(include.target, layers)
    if source.root != target.root:
        shared = next(iter(layers))
        return None if target.root == shared else f"but only {shared} is shared"
    folders = layers[source.root]
    if source == target or source.folder not in folders:
        return None
    if target.folder in folders and folders[target.folder].rank < folders[source.folder].rank:
        return None
    return f"which is not in a lower layer of {TABLE}"


def find_cycles(includes: List[Include]) -> Iterator[List[Include]]:
    """At least one cycle of modules, if there is any."""
    edges: Dict[Path, List[Include]] = {}
    for include in includes:
        if include.source.with_suffix("") != include.target.with_suffix(""):
            edges.setdefault(include.source.with_suffix(""), []).append(include)

    def visit(module: Path, trail: List[Include]) -> Iterator[List[Include]]:
        for start, step in enumerate(trail):
            if step.source.with_suffix("") == module:
                yield trail[start:]
        for include in edges.pop(module, []):
            yield from visit(include.target.with_suffix(""), trail + [include])

    while edges:
        yield from visit(min(edges), [])


def find_faults(checkout: Path) -> Iterator[str]:
    layers = read_layers(checkout / TABLE)
    files = sorted({path.relative_to(checkout)
                    for root in layers for path in (checkout / root).rglob("*.[ch]")})
    for root, folder in sorted({place_of(path, layers) for path in files}):
        if folder and folder not in layers[root]:
            yield f"{TABLE}: {root / folder} has no layer"

    in_order = []
    for include in read_includes(checkout, files, layers):
        fault = order_fault(include, layers)
        root, folder = place_of(include.source, layers)
        if fault:
            yield f"{include}, {fault}"
        elif folder in layers[root] and not layers[root][folder].is_one_module:
            in_order.append(include)
    for *before, last in find_cycles(in_order):
        yield "\n  ".join([f"{last}, which closes a cycle:", *map(str, before)])


if __name__ == "__main__":
    faults = list(find_faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    for message in faults:
        print(message, file=sys.stderr)
    sys.exit(bool(faults))
