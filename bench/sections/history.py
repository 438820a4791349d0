"""This week's first read after something happens to a table of weekly partitions."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, time_ratio
from harness.libpq import Connection
from harness.postgres import FAST_LOADING, Postgres, postgres
from harness.race import take_turns

WEEKS_IN_ROWS = 5  # a week has a fifth of the usual table's rows
LEADERS = 400

# Week 0 is this week, and the others are history.
READ = f"SELECT approx_rank('weeks', {tables.MEDIAN_SCORE}, 0)"
COUNT = "SELECT count(*) FROM weeks WHERE week = 0"


def load_week(server: Postgres, week: int) -> None:
    """Adds a partition.  Its rows are frozen, and its constraint spares ATTACH a scan."""
    with closing(Connection(server.address)) as sql:
        sql.run(
            f"""
            CREATE TABLE week{week} (week integer NOT NULL DEFAULT {week} CHECK (week = {week}),
                                     id bigint, score bigint, banned boolean DEFAULT false);
            COPY week{week} (id, score) FROM '{server.directory}/week' (FORMAT binary, FREEZE);
            ALTER TABLE weeks ATTACH PARTITION week{week} FOR VALUES IN ({week})"""
        )


def events(server: Postgres) -> dict[str, tuple[str, Callable[[], object]]]:
    """Each event's command, and what undoes it."""

    def reload_old_week() -> None:
        server.sql.run("DROP TABLE IF EXISTS week1")
        load_week(server, 1)

    return {
        "a new empty partition": (
            "CREATE TABLE next_week PARTITION OF weeks FOR VALUES IN (-1)",
            lambda: server.sql.run("DROP TABLE next_week"),
        ),
        "dropping an old week": ("DROP TABLE week1", reload_old_week),
        "truncating an old week": ("TRUNCATE week1", reload_old_week),
        "deleting an old week": ("DELETE FROM weeks WHERE week = 1", reload_old_week),
        f"banning {LEADERS} leaders": (
            "UPDATE week0 SET banned = true"
            f" WHERE id IN (SELECT id FROM week0 ORDER BY score DESC, id LIMIT {LEADERS})",
            lambda: server.sql.run("UPDATE week0 SET banned = false WHERE banned"),
        ),
    }


def first_reads(context: Context, server: Postgres, weeks: int) -> list[Figure]:
    def figure(event: str, reads: list[float], counts: list[float]) -> Figure:
        label = f"Time of the first read after {event}, with {weeks} weeks of history"
        return time_ratio(f"{label}, against the week's `count(*)`", reads, counts, at_most(3))

    def after_restart(crash: bool, query: str) -> float:
        server.sql.run(f"{READ}; CHECKPOINT")
        server.restart(crash)
        return server.sql.seconds(query)

    figures = []
    for event, (command, undo) in events(server).items():
        reads, counts = [], []
        for _ in range(context.scale.turns + 1):
            server.sql.run(f"{READ}; SELECT approx_rank_count('weeks', 1); {COUNT}")
            counts.append(server.sql.seconds(COUNT))
            server.sql.run(command)
            reads.append(server.sql.seconds(READ))
            undo()
        figures.append(figure(event, reads, counts))

    # Here the count, too, is the first query of a server that has just started.
    for event, crash in (("a clean restart", False), ("a crash", True)):
        reads, counts = take_turns(
            context.scale.turns, *(partial(after_restart, crash, query) for query in (READ, COUNT))
        )
        figures.append(figure(event, reads, counts))
    return figures


def run(context: Context) -> Result:
    with postgres(context, settings=FAST_LOADING) as server:
        tables.create(server.sql, "one_week", context.scale.rows // WEEKS_IN_ROWS)
        server.sql.run(f"COPY one_week TO '{server.directory}/week' (FORMAT binary)")
        server.sql.run(
            "CREATE TABLE weeks (week integer NOT NULL, id bigint, score bigint, banned boolean)"
            " PARTITION BY LIST (week)"
        )
        load_week(server, 0)
        tables.index_scores(server.sql, "week0", "week, score DESC, id")
        figures, loaded = [], 0
        for weeks in context.scale.weeks:
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(partial(load_week, server), range(loaded + 1, weeks + 1)))
            loaded = weeks
            options = "board_column => 'week', exclude_column => 'banned'"
            tables.track(server.sql, "weeks", options, board="0")
            figures += first_reads(context, server, weeks)
            server.sql.run("SELECT approx_rank_untrack('weeks')")
        return Result(figures)
