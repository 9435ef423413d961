"""What one run of the benchmark measures, and on what."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    data: Path
    cache: Path
    programs: Path
    lengths: list[int]
    threads: int
    isa: str
    seconds: float
    row_limit: float
