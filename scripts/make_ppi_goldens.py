"""Writes what ppi-python gives on large samples, for the tests of src/stats. Needs `pip install ppi-python`.

Each case is three lines. First: the number of levels, the estimate and its 95% interval. Second: how many labelled
rows have each prediction and label. Third: how many other rows have each prediction. Levels count from 0.
"""

from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci

OUTPUT = Path(__file__).resolve().parent.parent / "tests" / "goldens" / "ppi.txt"
# Levels, labelled rows, other rows, and how often a prediction is a level too high and too low.
CASES = [
    (2, 3000, 50000, 0.10, 0.02),
    (2, 2000, 4000, 0.15, 0.15),
    (2, 3000, 30000, 0.50, 0.50),
    (5, 5000, 100000, 0.40, 0.10),
    (5, 5000, 2000, 0.20, 0.20),
]


def main() -> None:
    random = np.random.default_rng(0)
    with OUTPUT.open("w") as output:
        for levels, labelled, others, too_high, too_low in CASES:
            labels = random.integers(levels, size=labelled + others)
            errors = random.choice([1, -1, 0], len(labels), p=[too_high, too_low, 1 - too_high - too_low])
            predictions = np.clip(labels + errors, 0, levels - 1)
            y, f, rest = labels[:labelled], predictions[:labelled], predictions[labelled:]
            low, high = (end.item() for end in ppi_mean_ci(y * 1.0, f * 1.0, rest * 1.0, alpha=0.05))
            print(levels, f"{(low + high) / 2:.9g} {low:.9g} {high:.9g}", file=output)
            print(*np.bincount(f * levels + y, minlength=levels**2), file=output)
            print(*np.bincount(rest, minlength=levels), file=output)


if __name__ == "__main__":
    main()
