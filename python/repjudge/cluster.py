"""Scoring on Ray Data."""

import sys
from typing import Any

from repjudge import _core
from repjudge.probe import Path, Probe, as_probe

_TABLE_OPTIONS = ("question", "response", "reference", "context", "prefix", "keep_thinking")


def _assigned_cores() -> int | None:
    ray = sys.modules.get("ray")
    if ray is None or not ray.is_initialized() or not ray.get_runtime_context().get_actor_id():
        return None
    return max(int(ray.get_runtime_context().get_assigned_resources().get("CPU", 1)), 1)


class RayScorer:
    """The class to give `Dataset.map_batches`. Each worker makes one, and so loads the backbone once.

    A `Probe` travels whole; a path must exist on every node. Options are those of `Probe.load` and `Probe.score_rows`.
    Unless told otherwise, a worker uses as many threads as Ray gave it CPUs.
    """

    def __init__(self, probe: Probe | Path = _core.default_probe, **options: Any) -> None:
        self.table_options = {name: options.pop(name) for name in _TABLE_OPTIONS if name in options}
        self.probe = as_probe(probe, options)
        if self.probe.options["threads"] is None:
            self.probe = as_probe(self.probe, {"threads": _assigned_cores()})

    def __call__(self, batch: Any) -> Any:
        return self.probe.score_rows(batch, quiet=True, **self.table_options)
