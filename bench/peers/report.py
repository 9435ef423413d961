"""A run's results as Markdown."""

import platform
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from peers.engines import ENGINES, OURS, PAPER
from peers.models import MODELS
from peers.rows import ERROR_LENGTH, REFERENCE_ROWS
from peers.settings import Settings
from peers.timing import Result

USABLE_ERROR = 0.15
PACKAGES = ("torch", "transformers", "openvino", "nncf", "onnxruntime")


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if "model name" not in facts:
        return platform.machine()
    flags = [flag for flag in ("avx2", "avx512_vnni", "avx512_bf16", "amx_int8") if flag in facts["flags"].split()]
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}; {', '.join(flags)})"


def versions() -> dict[str, str]:
    return {name: found.version for name in PACKAGES for found in metadata.distributions(name=name)}


@dataclass
class Run:
    settings: Settings
    processor: str = field(default_factory=processor)
    versions: dict[str, str] = field(default_factory=versions)
    results: list[Result] = field(default_factory=list)
    bare_rates: dict[str, dict[str, float] | str] = field(default_factory=dict)


def table(header: list[str], body: Iterable[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def speed(result: Result, length: int) -> str:
    if length in result.cells:
        return f"{result.cells[length].tokens_per_second:,.0f}"
    return "not run" if length in result.too_slow else "failed"


def is_held(result: Result, settings: Settings) -> bool:
    return settings.isa == "native" or ENGINES[result.engine].obeys_isa


def engine_line(result: Result, settings: Settings) -> list[str]:
    label = ENGINES[result.engine].label(settings.isa)
    if not is_held(result, settings):
        label += " (cannot be held to AVX2: left out of the ratios)"
    error = "" if result.error is None else f"{result.error:.3f}"
    return [label, *(speed(result, length) for length in settings.lengths), error]


def ratio(ours: Result, peers: list[Result], length: int) -> str:
    rates = [peer.cells[length].tokens_per_second for peer in peers if length in peer.cells]
    return f"{ours.cells[length].tokens_per_second / max(rates):.2f}x" if rates and length in ours.cells else ""


def ratio_lines(ours: Result, peers: list[Result], lengths: list[int]) -> list[list[str]]:
    usable = [peer for peer in peers if peer.error is not None and peer.error < USABLE_ERROR]
    groups = {f"the fastest peer with error under {USABLE_ERROR}": usable, "the fastest peer of all": peers}
    return [[f"**Ours over {name}**", *(ratio(ours, group, n) for n in lengths), ""] for name, group in groups.items()]


def share_line(ours: Result, bare: dict[str, float], lengths: list[int]) -> list[str]:
    limit = bare["onednn_tokens_per_second"]
    shares = (f"{ours.cells[n].tokens_per_second / limit:.0%}" if n in ours.cells else "" for n in lengths)
    return ["**Our share of oneDNN's bare int8 rate**", *shares, ""]


def paper_table(ours: Result | None, paper: Result) -> str:
    def line(length: int) -> list[str]:
        theirs = paper.cells[length].rows_per_second
        if ours is None or length not in ours.cells:
            return [f"{length:,}", f"{theirs:.3g}", "", ""]
        rate = ours.cells[length].rows_per_second
        return [f"{length:,}", f"{theirs:.3g}", f"{rate:.3g}", f"{rate / theirs:.0f}x"]

    header = ["Tokens a row", "The paper's pipeline, rows/s for five aspects", "repjudge, one pass", "Ratio"]
    return table(header, map(line, paper.cells))


def model_section(name: str, run: Run) -> list[str]:
    model, settings, bare = MODELS[name], run.settings, run.bare_rates.get(name)
    results = {result.engine: result for result in run.results if result.model == name}
    notes = [f"{ENGINES[r.engine].title} failed: {r.failure}" for r in results.values() if r.failure]
    paper, ours = results.pop(PAPER.name, None), results.get(OURS.name)
    lines = [engine_line(result, settings) for result in results.values()]
    if ours:
        peers = [result for result in results.values() if result is not ours and is_held(result, settings)]
        lines += ratio_lines(ours, peers, settings.lengths)
    if ours and isinstance(bare, dict):
        lines.append(share_line(ours, bare, settings.lengths))
        notes.append(
            f"The linear layers alone: {bare['onednn_tokens_per_second']:,.0f} tokens a second in oneDNN,"
            f" {bare['ours_tokens_per_second']:,.0f} in our kernels."
        )
    elif bare:
        notes.append(f"The bare rate failed: {bare}")
    if any(result.too_slow for result in results.values()):
        notes.append(f"Not run: at its speed on shorter rows, one row would take over {settings.row_limit:g} seconds.")
    header = ["Tokens a second", *(f"{n:,} a row" for n in settings.lengths), f"Error ({model.error_rows} rows)"]
    section = [f"### {model.title}, {model.depth} layers", table(header, lines), *notes]
    return [*section, paper_table(ours, paper)] if paper and paper.cells else section


def markdown(run: Run) -> str:
    settings = run.settings
    held = ", held to AVX2" if settings.isa == "avx2" else ""
    software = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    method = (
        f"{run.processor}, {settings.threads} threads{held}. {software}. Rows come from `{settings.data.name}`, cut or"
        " joined to one length, so no engine pads. A speed is that of the fastest batch in about"
        f" {settings.seconds:g} seconds (at least two batches, or one long row), after a short warm-up; a row"
        " timed once includes an engine's first use of its shape. We read the 3-token preamble once, and peers on every"
        " row. Error is measured"
        f" once, on rows of {ERROR_LENGTH} tokens: the root mean square difference of the mean-pooled state from"
        f" transformers in f32, in standard deviations between {REFERENCE_ROWS} rows."
    )
    names = dict.fromkeys(result.model for result in run.results)
    return "\n\n".join([method, *(part for name in names for part in model_section(name, run))]) + "\n"
