"""The first read of a large board after a clean restart."""

import statistics
import time

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, duration, time_ratio
from harness.postgres import Postgres
from harness.shared import shared_servers


def first_read(context: Context, server: Postgres, table: str, kind: str, options: str) -> Figure:
    tables.track(server.sql, table, options)
    server.sql.run("CHECKPOINT")
    restarts, reads, counts = [], [], []
    for _ in range(context.scale.turns):
        start = time.perf_counter()
        server.restart()
        restarts.append(time.perf_counter() - start)
        reads.append(server.sql.seconds(f"SELECT approx_rank('{table}', {tables.MEDIAN_SCORE})"))
        counts.append(server.sql.seconds(f"SELECT count(*) FROM {table}"))
    server.sql.run(f"SELECT approx_rank_untrack('{table}')")
    label = f"Time of the first read of {context.scale.large:,} entries after a clean restart"
    figure = time_ratio(f"{label}, {kind}, against `count(*)`", reads, counts, at_most(0.05))
    figure.note += f"; the restart takes {duration(statistics.median(restarts))}"
    return figure


def run(context: Context) -> Result:
    with shared_servers(context) as shared:
        table = shared.table(context.scale.large)
        return Result(
            [
                first_read(context, shared.server, table, "default", ""),
                first_read(context, shared.server, table, "exact", "exact => true"),
            ]
        )
