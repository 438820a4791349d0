"""Reads and writes, against the last release built from git."""

import subprocess
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, rate_ratio
from harness.postgres import Postgres, postgres
from harness.race import THEN, meanwhile, one_update, race, statement

RELEASE, COMMIT = "0.2.0", "8ba5ddd"
TARGET = at_least(0.97)
BOARDS = 100


def reads(rows: int) -> dict[str, tuple[str, ...]]:
    """Each read's statement and arguments.  All are of the table "scores"."""
    score, player, board = tables.FRESH_SCORE, tables.fresh_id(rows), tables.fresh_id(BOARDS)
    return {
        "One rank": ("SELECT approx_rank('scores', $1::bigint)", score),
        "One rank, exact": ("SELECT approx_rank('exact', $1::bigint)", score),
        f"One rank among {BOARDS} boards": (
            "SELECT approx_rank('boards', $1::bigint, $2::bigint)",
            score,
            board,
        ),
        "A rank by id": ("SELECT approx_rank_of('scores', $1::bigint)", player),
        "The first page": ("SELECT * FROM approx_rank_page('scores', 10)",),
        "A deep page": ("SELECT * FROM approx_rank_page('scores', 10, $1)", player),
        "A place, exact": ("SELECT approx_rank_place('exact', $1::bigint)", player),
    }


def install_release(context: Context) -> Context:
    command = [Path(__file__).parent.parent / "install-release", COMMIT, context.work / "old"]
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True)
    return replace(context, bindir=Path(output.stdout.strip()))


def load(server: Postgres, rows: int) -> None:
    columns = f"{tables.LOG_NORMAL}::bigint AS score, 1 + id % {BOARDS} AS board"
    tables.create(server.sql, "scores", rows, columns)
    tables.twin(server.sql, "written", "scores")
    tables.index_scores(server.sql, "scores", "score DESC, id")
    tables.track(server.sql, "scores")
    tables.track(server.sql, "scores", "exact => true", metric="exact")
    tables.track(server.sql, "scores", "board_column => 'board'", metric="boards")
    tables.track(server.sql, "written")


def read_figures(context: Context, servers: list[Postgres], when: str) -> list[Figure]:
    figures = []
    for name, words in reads(context.scale.rows).items():
        new, old = race(context, *(statement(server, *words) for server in servers))
        figures.append(rate_ratio(f"{name}{when}, against {RELEASE}", new, old, TARGET))
    return figures


def commit_and_read_figures(context: Context, servers: list[Postgres]) -> list[Figure]:
    """Each read has a commit to apply, and with one connection the scheduler plays no part."""
    figures = []
    for name, words in reads(context.scale.rows).items():
        updates = ((server, one_update(server, "scores", context.scale.rows)) for server in servers)
        both = (statement(server, *update.words, THEN, *words) for server, update in updates)
        new, old = race(context, *both)
        figures.append(rate_ratio(f"{name} after a commit, against {RELEASE}", new, old, TARGET))
    return figures


def write_figures(context: Context, servers: list[Postgres]) -> list[Figure]:
    figures = []
    for name, table, clients in (
        ("UPDATE", "written", 2),
        ("UPDATE with 32 connections", "written", 32),
        ("UPDATE of three metrics", "scores", 2),
    ):
        updates = (one_update(server, table, context.scale.rows) for server in servers)
        new, old = race(context, *updates, clients=clients)
        figures.append(rate_ratio(f"{name}, against {RELEASE}", new, old, TARGET))
    return figures


def run(context: Context) -> Result:
    with ExitStack() as stack:
        servers = [
            stack.enter_context(postgres(context, "new")),
            stack.enter_context(postgres(install_release(context), "released")),
        ]
        for server in servers:
            load(server, context.scale.rows)
        figures = read_figures(context, servers, "")
        figures += commit_and_read_figures(context, servers)

        # Each server has its writer all the time, so both readers compete with the same load.
        with ExitStack() as writers:
            for server in servers:
                update = one_update(server, "scores", context.scale.rows)
                writers.enter_context(meanwhile(context, update))
            figures += read_figures(context, servers, " beside a flat-out writer")
        figures += write_figures(context, servers)

        size = tables.board_bytes(servers[0].sql, "written") / 1024
        figures.append(Figure("A default board after those writes", [size], " KiB", at_most(30)))
    return Result(figures)
