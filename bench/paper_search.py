"""Times the paper recipe's search beside the same search in scikit-learn. Build the target fit_speed first.

Both are held to one core and timed in CPU seconds. They use the same settings for each estimator, and one PCA for each
layer, pooling and fold. Only repjudge's time includes reading the features and refitting the winner.
"""

import argparse
import os
import time
import warnings
from typing import Any

import numpy as np
from fit_inputs import Floats, made_up_states, run_fit_speed
from scipy import special, stats
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

HEADS = 15
POOLINGS = {"mean": [0], "last": [1], "min": [2], "max": [3], "concatenated": [2, 3, 0]}
CLASSIFIERS = {
    "logistic regression": LogisticRegression(max_iter=500),
    "linear SVM": LinearSVC(max_iter=500),
    "random forest": RandomForestClassifier(random_state=0),
    "MLP": MLPClassifier([32], solver="lbfgs", alpha=1, max_iter=60, random_state=0),
}
Folds = list[tuple[Any, Any]]
Key = tuple[float, float]  # Less is better: the negated mean F1, then its deviation.


def fold_layer(pooled: Floats, entropy: Floats, pooling: str, folds: Folds) -> list[Floats]:
    vectors = pooled[:, POOLINGS[pooling]].reshape(len(pooled), -1)
    own = [np.linalg.norm(vectors, axis=1), vectors.var(1), stats.entropy(special.softmax(vectors, axis=1), axis=1)]
    statistics = np.stack([*own, entropy.mean(1), entropy.std(1), entropy.max(1)], axis=1)
    projection = make_pipeline(StandardScaler(), PCA(50, svd_solver="randomized", random_state=0))
    return [np.hstack([projection.fit(vectors[train]).transform(vectors), statistics]) for train, _ in folds]


def cross_validate(classifier: str, attention: bool, layers: list[list[Floats]], levels: Any, folds: Folds) -> Key:
    warnings.simplefilter("ignore")  # The MLP reaches its limit of iterations.
    scores = []
    for fold, (train, test) in enumerate(folds):
        features = np.hstack([layer[fold][:, : 56 if attention else 53] for layer in layers])
        model = make_pipeline(StandardScaler(), CLASSIFIERS[classifier]).fit(features[train], levels[train])
        scores.append(f1_score(levels[test], model.predict(features[test]), average="weighted"))
    return -float(np.mean(scores)), float(np.std(scores))


def rank(pooled: Floats, entropy: Floats, pooling: str, levels: Any, folds: Folds) -> tuple[Key, list[Floats]]:
    layer = fold_layer(pooled, entropy, pooling, folds)
    return cross_validate("logistic regression", True, [layer], levels, folds), layer


def add_layers(classifier: str, attention: bool, layers: dict[int, list[Floats]], levels: Any, folds: Folds) -> Any:
    best: Key = (1, 0)
    kept: list[int] = []
    for number in layers:
        key = cross_validate(classifier, attention, [layers[n] for n in [*kept, number]], levels, folds)
        if key < best:
            best, kept = key, [*kept, number]
    return best, len(kept), kept, classifier


def search(pooled: Floats, entropy: Floats, levels: Any) -> dict[str, Any]:
    start = time.process_time()
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(levels, levels))
    names = [(layer, pooling) for layer in range(pooled.shape[1]) for pooling in POOLINGS]
    results = [rank(pooled[:, n], entropy[:, n], pooling, levels, folds) for n, pooling in names]
    ranked = dict(sorted(zip(names, results, strict=True), key=lambda entry: entry[1][0]))
    pooling = next(iter(ranked))[1]
    layers = {number: ranked[number, pooling][1] for number in list(dict.fromkeys(n for n, _ in ranked))[:5]}
    trials = [(name, attention) for attention in (False, True) for name in CLASSIFIERS]
    key, _, kept, classifier = min(add_layers(*trial, layers, levels, folds) for trial in trials)
    seconds = round(time.process_time() - start, 2)
    return {
        "cpu_seconds": seconds,
        "layers": kept,
        "pooling": pooling,
        "classifier": classifier,
        "f1": round(-key[0], 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--layers", type=int, default=32)
    parser.add_argument("--width", type=int, default=960)
    options = parser.parse_args()
    rows, layers, width = options.rows, options.layers, options.width

    random = np.random.default_rng(0)
    causes, states = made_up_states(random, rows, layers * 4 * width, 400)
    entropy = random.random((rows, layers, HEADS), np.float32)
    levels = stats.rankdata(causes[:, :10].sum(axis=1) + random.normal(size=rows), method="ordinal") * 5 // (rows + 1)

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    ours = run_fit_speed("search", np.column_stack([levels, states, entropy.reshape(rows, -1)]), layers, width, HEADS)
    print("repjudge:    ", ours, flush=True)
    with threadpool_limits(1):
        theirs = search(states.reshape(rows, layers, 4, width), entropy, levels)
    print("scikit-learn:", theirs)
    print(f"{theirs['cpu_seconds'] / ours['cpu_seconds']:.1f} times as fast")


if __name__ == "__main__":
    main()
