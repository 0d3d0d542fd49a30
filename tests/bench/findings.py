"""How often the findings are wrong."""
import re
from pathlib import Path

from measure import Bench, Workload, print_head, print_row, run

# The tests, on which the method was tuned, use seeds below 1,000.
UNSEEN_SEEDS = 200_000
MIXTURES = 1000
QUICK_MIXTURES = 100  # With fewer, chance alone fails the tests' own bounds.


def growth(bench: Bench) -> None:
    """Verdicts on simulated servers, in percent, from seeds that the method was not tuned on."""
    count = QUICK_MIXTURES if bench.quick else MIXTURES
    settings = {"FIRST_SEED": str(UNSEEN_SEEDS), "MIXTURES": str(count)}
    mixtures = bench.build / "tests/unit_growth_mixtures"
    run(Workload([mixtures, "--jobs=1", "--timeout=0", "--filter=growth_mixtures/*"], settings))
    print_head("Leak", ["Growing", "Cannot tell", "Steady", "Leak is listed",
                        "With size and rate within 25%", "A healthy site is listed"])
    for row in re.findall(r"^\| (.*) \|$", Path("output").read_text(), re.MULTILINE):
        print_row(*row.split(" | "))


SECTIONS = [growth]
