"""Made-up features for the benchmarks of fitting, and the program that fits them."""

import json
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "bench" / "fit_speed"
Floats: TypeAlias = NDArray[np.float32]


def made_up_states(random: np.random.Generator, rows: int, width: int, causes: int) -> tuple[Floats, Floats]:
    """Hidden causes, and noisy mixtures of them. As in a model's states, the k-th cause has a variance of 1/k."""
    hidden = random.standard_normal((rows, causes), np.float32) / np.sqrt(np.arange(1, causes + 1, dtype=np.float32))
    mixed = hidden @ random.standard_normal((causes, width), np.float32)
    return hidden, mixed + np.float32(0.8) * random.standard_normal((rows, width), np.float32)


def run_fit_speed(mode: str, table: NDArray[Any], *sizes: int) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        table.astype(np.float32).tofile(file.name)
        command = [str(PROGRAM), mode, file.name, *map(str, (len(table), *sizes))]
        result = json.loads(subprocess.check_output(command))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result | {"cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2)}
