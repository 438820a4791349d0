"""Many metrics: on one table after a crash, and on a table each."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, time_ratio
from harness.postgres import Postgres, postgres

COLUMNS = [f"score{n}" for n in range(10)]
TIMED = 20  # of the first metrics, and of the last


def scans_after_crash(context: Context, server: Postgres, read_at_once: bool) -> Figure:
    """The worker shares one scan between the metrics, but no reader waits for another's rows."""
    rows = context.scale.rows
    tables.create(server.sql, "wide", rows, tables.log_normal_columns(COLUMNS))
    for column in COLUMNS:
        tables.track(server.sql, "wide", metric=column, column=column)
    server.sql.run("CHECKPOINT")
    server.restart(crash=True)  # which also zeroes the statistics
    if not read_at_once:
        server.sql.wait_until("SELECT bool_and(state = 'ready') FROM approx_rank_metrics")
    for column in COLUMNS:
        server.sql.run(f"SELECT approx_rank_count('{column}')")

    # Every process reports what it has read when it ends.  Nothing is built afterwards.
    for column in COLUMNS:
        server.sql.run(f"SELECT approx_rank_untrack('{column}')")
    server.restart()
    rows_read = server.sql.number(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'wide'"
    )
    if rows_read == 0:
        raise RuntimeError("the statistics show no scan after the crash")
    server.sql.run("DROP TABLE wide")
    label = f"Table scans for {len(COLUMNS)} metrics after a crash"
    if read_at_once:
        return Figure(f"{label}, each read at once", [rows_read / rows], "")
    return Figure(f"{label}, left to the worker", [rows_read / rows], "", at_most(1))


def tracking(context: Context, server: Postgres) -> Figure:
    """The first call is left out, since it fills the connection's caches."""
    sql, count = server.sql, context.scale.metrics
    for n in range(count):
        sql.run(f"CREATE TABLE t{n} (id bigint, score bigint)")
    times = [
        sql.seconds(f"SELECT approx_rank_track('m{n}', 't{n}', 'id', 'score')")
        for n in range(count)
    ]
    label = f"Time of tracking the last {TIMED} of {count:,} metrics, against the first"
    return time_ratio(label, times[-TIMED:], times[1 : TIMED + 1], at_most(2))


def run(context: Context) -> Result:
    with postgres(context) as server:
        scans = [scans_after_crash(context, server, at_once) for at_once in (False, True)]
        return Result([*scans, tracking(context, server)])
