"""Times one engine on one model, at each row length."""

import json
import math
from dataclasses import dataclass, field
from itertools import cycle, islice

import numpy as np

from peers import process
from peers.engines import OURS, PAPER, Engine
from peers.models import Model
from peers.prepare import prepare
from peers.reference import feature_error, reference_file
from peers.rows import ERROR_LENGTH, Row, Rows
from peers.settings import Settings

WARM_UP_LENGTH = 16
LONG_ROW = 1000


@dataclass
class Cell:
    """The speed is that of the fastest batch, which leaves out a peer's one-off cost for a new shape."""

    tokens_per_second: float
    rows_per_second: float
    rows_a_batch: int
    batch_seconds: list[float]


@dataclass
class Result:
    model: str
    engine: str
    cells: dict[int, Cell] = field(default_factory=dict)
    too_slow: list[int] = field(default_factory=list)
    error: float | None = None
    failure: str | None = None


def command(engine: Engine, model: Model, settings: Settings) -> list[object]:
    if engine is OURS:
        checkpoint = model.checkpoint(settings.cache)
        return [settings.programs / "engine_speed", checkpoint, model.depth, "int8", settings.threads]
    return process.python_module("serve", engine.name, model.name, settings.cache, settings.threads, settings.isa)


def time_cell(
    ask: process.Ask, preamble: Row, rows: list[Row], rows_a_batch: int, least_batches: int, seconds: float
) -> tuple[Cell, list[list[float]]]:
    supply = cycle(rows)
    times: list[float] = []
    features: list[list[float]] = []
    while len(times) < least_batches or sum(times) + min(times) < seconds:
        reply = ask({"preamble": preamble, "rows": list(islice(supply, rows_a_batch))})
        if len(reply["features"]) < rows_a_batch or not np.isfinite(reply["features"]).all():
            raise process.EngineFailure("it returned no features, or some that are not finite")
        times.append(reply["seconds"])
        features += reply["features"]
    rate = rows_a_batch / min(times)
    return Cell(rate * (len(rows[0]) - len(preamble)), rate, rows_a_batch, times), features


def time_length(
    ask: process.Ask, engine: Engine, model: Model, rows: Rows, length: int, settings: Settings, result: Result
) -> None:
    pool = rows.by_length[length]
    rows_a_batch = min(len(pool), max(1, model.batch_tokens_a_thread * settings.threads // length))
    least_batches = 1 if length >= LONG_ROW else 2
    measures_error = length == ERROR_LENGTH and engine is not PAPER
    if measures_error:
        least_batches = max(least_batches, math.ceil(model.error_rows / rows_a_batch))
    if engine is PAPER:
        rows_a_batch = least_batches = 1
    cell, features = time_cell(ask, rows.preamble, pool, rows_a_batch, least_batches, settings.seconds)
    result.cells[length] = cell
    if measures_error:
        reference = np.load(reference_file(model, settings.cache, rows))
        result.error = feature_error(features[: model.error_rows], reference)


def time_engine(engine: Engine, model: Model, rows: Rows, settings: Settings) -> Result:
    result = Result(model.name, engine.name)
    try:
        prepare(engine, model, rows, settings)
        with process.converse(command(engine, model, settings), settings.isa) as ask:
            ask({"preamble": rows.preamble, "rows": [rows.reference[0][:WARM_UP_LENGTH]]})
            rate = math.inf
            for length in sorted(settings.lengths):
                if length >= LONG_ROW and engine is PAPER:
                    break
                if length >= LONG_ROW and length / rate > settings.row_limit:
                    result.too_slow.append(length)
                    continue
                time_length(ask, engine, model, rows, length, settings, result)
                rate = result.cells[length].tokens_per_second
    except (process.EngineFailure, OSError, ValueError) as failure:
        result.failure = str(failure)
    return result


def time_bare_rate(model: Model, settings: Settings) -> dict[str, float] | str:
    """Tokens a second of the linear layers alone, or why there is no figure."""
    program = [settings.programs / "bare_rate", model.checkpoint(settings.cache), model.depth, settings.threads]
    try:
        return json.loads(process.run(program, settings.isa))
    except (process.EngineFailure, OSError, ValueError) as failure:
        return str(failure)
