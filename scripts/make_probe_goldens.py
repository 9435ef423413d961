"""Writes the small probes, and their scores, that show that a probe format still opens and means the same.

    PYTHONPATH=tests scripts/make_probe_goldens.py VERSION

Run it once for each new format version, and never again for that version.
"""

import sys
import tempfile
from pathlib import Path

from conftest import ROOT, Command
from support.probes import BACKBONE, labelled_rows, rewrite_probe, score, train


def main(version: str) -> None:
    goldens = Command(ROOT / "tests" / "data" / "probes")
    goldens.folder.mkdir(exist_ok=True)
    rows = labelled_rows(6, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        repjudge = Command(Path(folder))
        for recipe in ("fast", "paper"):
            train(repjudge, labelled_rows(60), "--label", "quality", "--recipe", recipe, "--dtype", "f32")
            rewrite_probe(
                repjudge.folder / "my.probe",
                goldens.folder / f"{recipe}-{version}.probe",
                lambda tensors, metadata: metadata.update(backbone=str(BACKBONE.relative_to(ROOT))),
            )
            for row, scored in zip(rows, score(repjudge, "my.probe", rows, "--dtype", "f32").rows, strict=True):
                row[recipe] = scored["total_score"]
    goldens.write_rows(f"scores-{version}.jsonl", rows)


if __name__ == "__main__":
    main(sys.argv[1])
