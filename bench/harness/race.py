"""Drives the load client, and names the requests that several sections race."""

import itertools
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from .context import Context
from .postgres import Postgres
from .redis import Redis
from .tables import FRESH_SCORE, fresh_id

SLICE_MS = 25
THEN = "@then"  # between the words of two steps
_HOUR_MS = 3_600_000
_seeds = itertools.count(1)

Samples = list[float]  # one for each round


@dataclass(frozen=True)
class Contender:
    address: str
    words: Sequence[str]
    batch: int = 1


def statement(server: Postgres, *words: str) -> Contender:
    return Contender(server.address, words)


def one_rank(server: Postgres, metric: str) -> Contender:
    return statement(server, f"SELECT approx_rank('{metric}', $1::bigint)", FRESH_SCORE)


def indexed_count(server: Postgres, table: str) -> Contender:
    query = f"SELECT 1 + count(*) FROM {table} WHERE score > $1"
    return Contender(server.address_with("enable_seqscan=off"), (query, FRESH_SCORE))


def zrevrank(peer: Redis, key: str, rows: int, batch: int = 1) -> Contender:
    return Contender(peer.address, ("ZREVRANK", key, fresh_id(rows)), batch)


def one_update(
    server: Postgres, table: str, rows: int, columns: Sequence[str] = ("score",)
) -> Contender:
    changes = ", ".join(f"{column} = ${n}" for n, column in enumerate(columns, 2))
    scores = [FRESH_SCORE] * len(columns)
    return statement(server, f"UPDATE {table} SET {changes} WHERE id = $1", fresh_id(rows), *scores)


class Load:
    """A running load client; load/load.c explains the arguments."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self._commands, self._answers = process.stdin, process.stdout

    def start_round(self) -> None:
        print(file=self._commands, flush=True)

    def round(self) -> list[float]:
        """Each contender's operations a second."""
        self.start_round()
        rates = [float(rate) for rate in self._answers.readline().split()]
        if not rates:
            raise RuntimeError("the load client failed")
        return rates


@contextmanager
def load(
    context: Context,
    contenders: Sequence[Contender],
    clients: int = 1,
    cycles: int = 1,
    slice_ms: int = SLICE_MS,
    rate: int = 0,
) -> Iterator[Load]:
    command = [context.load, clients, cycles, slice_ms, rate, next(_seeds)]
    command += ["\t".join([each.address, str(each.batch), *each.words]) for each in contenders]
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Load(process)
            if process.poll() is not None:
                raise RuntimeError("the load client failed")
        finally:
            process.terminate()


@contextmanager
def meanwhile(context: Context, contender: Contender, rate: int = 0) -> Iterator[None]:
    """Keeps one more connection busy, flat out or at a rate."""
    with load(context, [contender], slice_ms=_HOUR_MS, rate=rate) as background:
        background.start_round()
        yield


def race(
    context: Context,
    *contenders: Contender,
    clients: int = 1,
    cycles: int = 0,
    slice_ms: int = SLICE_MS,
    vacuum: Postgres | None = None,
) -> list[Samples]:
    """Each contender's rates, after a round that only warms up."""
    rounds = []
    with load(context, contenders, clients, cycles or context.scale.cycles, slice_ms) as client:
        for _ in range(context.scale.rounds + 1):
            rounds.append(client.round())
            if vacuum:
                vacuum.sql.run("VACUUM")
    return [list(rates) for rates in zip(*rounds[1:])]


def take_turns(rounds: int, *measures: Callable[[], float]) -> list[Samples]:
    """For work too long for slices: whole turns, in alternating order."""
    samples: list[Samples] = [[] for _ in measures]
    turns = list(zip(measures, samples))
    for _ in range(rounds):
        for measure, results in turns:
            results.append(measure())
        turns.reverse()
    return samples
