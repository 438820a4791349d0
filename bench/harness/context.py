"""The sizes of a run, and where it keeps its files."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Scale:
    rows: int
    small: int
    large: int
    rounds: int
    cycles: int  # slices for each contender in a round
    probe_seconds: float


FULL = Scale(1_000_000, 100_000, 10_000_000, rounds=7, cycles=12, probe_seconds=15)
QUICK = Scale(100_000, 10_000, 300_000, rounds=3, cycles=5, probe_seconds=3)


@dataclass(frozen=True)
class Context:
    scale: Scale
    bindir: Path  # of a PostgreSQL that has the extension
    load: Path  # the load client
    redis: Path
    work: Path  # private; servers run as its owner
    data: dict[str, list[tuple[int, int]]]  # each file's scores and their counts
