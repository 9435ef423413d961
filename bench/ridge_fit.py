"""Times one nested cross-validation and final fit of the ridge. Build the target fit_speed first."""

import argparse

import numpy as np
from fit_inputs import made_up_states, run_fit_speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--width", type=int, default=4_000)
    parser.add_argument("--targets", type=int, default=5)
    options = parser.parse_args()

    random = np.random.default_rng(0)
    causes, features = made_up_states(random, options.rows, options.width, 1000)
    signal = causes @ (random.normal(size=(1000, 1)) + random.normal(0, 0.6, (1000, options.targets)))
    labels = signal / signal.std(axis=0) + random.normal(0, 1.2, signal.shape)
    labels[random.uniform(size=labels.shape) < 0.2] = np.nan
    table = np.hstack([labels.astype(np.float32), features])
    print(run_fit_speed("ridge", table, options.targets, options.width))


if __name__ == "__main__":
    main()
