"""Many small boards in one metric."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, duration, rate_ratio
from harness.libpq import Connection
from harness.postgres import postgres
from harness.race import one_update, race

ENTRIES_A_BOARD = 100


def scans_of_a_build(sql: Connection, rows: int) -> Figure:
    rows_read = "SELECT pg_stat_get_xact_tuples_returned('many'::regclass)"
    sql.run("BEGIN")
    before = sql.number(rows_read)
    seconds = sql.seconds("SELECT approx_rank_rebuild('many')")
    scans = (sql.number(rows_read) - before) / rows
    sql.run("COMMIT")
    if scans == 0:
        raise RuntimeError("the build did not run in this connection, so its scans are unknown")
    return Figure("Table scans to build them", [scans], "", at_most(1), f"in {duration(seconds)}")


def run(context: Context) -> Result:
    rows = context.scale.rows
    boards = rows // ENTRIES_A_BOARD
    with postgres(context) as server:
        sql = server.sql
        tables.create(
            sql, "many", rows, f"{tables.LOG_NORMAL}::bigint AS score, id % {boards} AS level"
        )
        tables.twin(sql, "one", "many")
        tables.track(sql, "many", "board_column => 'level'")
        used = sql.number("SELECT memory_used FROM approx_rank_info")
        label = f"Memory of {boards:,} boards of {ENTRIES_A_BOARD} entries"
        figures = [Figure(label, [used / 1e6], " MB", at_most(40)), scans_of_a_build(sql, rows)]

        tables.track(sql, "one")
        updates = [one_update(server, table, rows) for table in ("many", "one")]
        many, one = race(
            context, *updates, clients=2, cycles=2 * context.scale.cycles, vacuum=server
        )
        figures.append(
            rate_ratio("UPDATE in one of them, against a single board", many, one, at_least(0.9))
        )
        return Result(figures)
