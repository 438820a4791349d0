"""The slowest single-row write while something large goes on."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, duration
from harness.libpq import Connection
from harness.postgres import Postgres, postgres

PAUSE_SECONDS = 0.002  # between writes
AFTERMATH_SECONDS = 0.2  # for what the work leaves to the background
BONUS_SHARE = 0.09  # of the rows: too few to count as a bulk change

# Each metric's options, and a board of it.  The first has a board for each row.
METRICS = {
    "many": ("board_column => 'level'", "1"),
    "whole": ("board_column => 'week', exact => true", "1"),
    "long": ("board_column => 'week', top_size => 100000", "1"),
}
READ_ALL = "SELECT " + ", ".join(
    f"approx_rank_count('{metric}', {board})" for metric, (_, board) in METRICS.items()
)


def slowest_write(server: Postgres, table: str, rows: int, work: Callable[[str], object]) -> float:
    """Writes to the first half of the ids, which the work leaves alone."""
    ids = random.Random(1)

    def work_and_read() -> None:
        work(table)
        server.sql.run(READ_ALL)
        time.sleep(AFTERMATH_SECONDS)

    with closing(Connection(server.address)) as sql, ThreadPoolExecutor() as pool:

        def write() -> float:
            time.sleep(PAUSE_SECONDS)
            row = ids.randint(1, rows // 2)
            return sql.seconds(f"UPDATE {table} SET score = score + 1 WHERE id = {row}")

        write()  # fills the connection's caches
        running = pool.submit(work_and_read)
        slowest = write()
        while not running.done():
            slowest = max(slowest, write())
        running.result()
    return slowest


def partition_ddl(server: Postgres, table: str) -> None:
    """The second command would wait for any scan that the first makes a reader start."""
    with closing(Connection(server.address)) as reader, ThreadPoolExecutor() as pool:
        server.sql.run(f"CREATE TABLE {table}2 PARTITION OF {table} FOR VALUES IN (2)")
        reading = pool.submit(reader.run, READ_ALL)
        time.sleep(0.05)
        server.sql.run(f"CREATE TABLE {table}3 PARTITION OF {table} FOR VALUES IN (3)")
        reading.result()
    server.sql.run(f"DROP TABLE {table}2, {table}3")


def kinds_of_work(server: Postgres, rows: int) -> dict[str, Callable[[str], object]]:
    """Each takes the table that is being written."""
    run = server.sql.run

    def for_each_metric(query: str) -> Callable[[str], object]:
        return lambda _: [run(query.format(metric)) for metric in METRICS]

    return {
        "the views": lambda _: [
            run(f"SELECT count(*) FROM approx_rank_{view}")
            for view in ("boards", "metrics", "info")
        ],
        "a build": for_each_metric("SELECT approx_rank_rebuild('{}')"),
        "verify": for_each_metric("SELECT approx_rank_verify('{}')"),
        "partition DDL": lambda table: partition_ddl(server, table),
        "a large commit": lambda table: run(
            f"UPDATE {table} SET score = score * 2 WHERE id > {int(rows * (1 - BONUS_SHARE))}"
        ),
    }


def create(sql: Connection, table: str, rows: int) -> None:
    tables.create(sql, f"{table}1", rows, "id AS score, id AS level, 1 AS week")
    sql.run(f"CREATE TABLE {table} (LIKE {table}1) PARTITION BY LIST (week)")
    sql.run(f"ALTER TABLE {table} ATTACH PARTITION {table}1 FOR VALUES IN (1)")


def run(context: Context) -> Result:
    rows = context.scale.rows
    with postgres(context, settings=tables.AMPLE_MEMORY) as server:
        for table in ("tracked", "untracked"):
            create(server.sql, table, rows)
        for metric, (options, board) in METRICS.items():
            tables.track(server.sql, "tracked", options, metric, board=board)
        figures = []
        for name, work in kinds_of_work(server, rows).items():
            ours, theirs = (
                slowest_write(server, table, rows, work) for table in ("tracked", "untracked")
            )
            label = f"Slowest write during {name}, beyond an untracked table's"
            note = f"{duration(ours)} against {duration(theirs)}"
            figures.append(Figure(label, [1000 * max(ours - theirs, 0)], " ms", at_most(50), note))
        return Result(figures)
