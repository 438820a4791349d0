"""The sizes of a run, and where it keeps its files."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Scale:
    name: str  # of the option that selects it
    rows: int
    small: int
    large: int
    weeks: tuple[int, int]  # of history: few and many
    metrics: int
    cold_boards: int
    cold_settings: str  # make fewer boards overflow memory too
    rounds: int
    cycles: int  # slices for each contender in a round
    turns: int  # rounds of work that takes seconds
    probe_seconds: float


FULL = Scale(
    "full",
    rows=1_000_000,
    small=100_000,
    large=10_000_000,
    weeks=(4, 400),
    metrics=2_500,
    cold_boards=2_000_000,
    cold_settings="",
    rounds=7,
    cycles=12,
    turns=5,
    probe_seconds=15,
)
BRIEF = replace(FULL, name="brief", rounds=5, cycles=5, turns=2, probe_seconds=3)
QUICK = Scale(
    "quick",
    rows=100_000,
    small=10_000,
    large=300_000,
    weeks=(4, 12),
    metrics=100,
    cold_boards=100_000,
    cold_settings="approx_rank.max_memory = 8MB",
    rounds=3,
    cycles=3,
    turns=2,
    probe_seconds=3,
)


@dataclass(frozen=True)
class Context:
    scale: Scale
    bindir: Path  # of a PostgreSQL that has the extension
    load: Path  # the load client
    redis: Path  # valkey-server or redis-server
    work: Path  # private; servers run as its owner
    data: dict[str, list[tuple[int, int]]]  # each file's scores and their counts

    @property
    def peer(self) -> str:
        """Valkey or Redis."""
        return self.redis.name.removesuffix("-server").capitalize()
