"""What a condition, further keys and dense ranks cost."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, inverses, rate_ratio, time_ratio
from harness.postgres import Postgres, postgres
from harness.race import one_update, race, statement

MOST_BYTES = 40
PAGES = at_least(0.8)

# A contest's few scores, or a game's many; then a penalty, and when it was reached.
COLUMNS = (
    f"{tables.LOG_NORMAL}::bigint AS score, floor(13 * random())::integer AS solved,"
    f" floor(2000 * random())::integer AS penalty, {tables.SOME_MOMENT} AS reached_at"
)

# Each order's window, and the column that its plain exact board ranks.
ORDERS = {
    "three keys": ("rank() OVER (ORDER BY solved DESC, penalty, reached_at)", "solved"),
    "dense ranks": ("dense_rank() OVER (ORDER BY score DESC)", "score"),
}


def define(server: Postgres, metric: str, query: str) -> None:
    server.sql.run(f"SELECT approx_rank_define('{metric}', $${query}$$)")
    server.sql.wait_until(
        f"SELECT state = 'ready' FROM approx_rank_metrics WHERE metric = '{metric}'"
    )


def condition_figures(context: Context, server: Postgres) -> list[Figure]:
    rows = context.scale.rows
    columns = f"{tables.LOG_NORMAL}::bigint AS score, NULL::timestamptz AS deleted_at"
    conditions = {
        "plain": "",
        "null_test": "deleted_at IS NULL",
        "comparison": "deleted_at IS NULL AND score > 0",
    }
    for table, condition in conditions.items():
        tables.create(server.sql, table, rows, columns)
        where = condition and f"WHERE {condition}"
        define(server, table, f"SELECT id, rank() OVER (ORDER BY score DESC) FROM {table} {where}")
    updates = (one_update(server, table, rows) for table in conditions)
    plain, *others = map(inverses, race(context, *updates, clients=2, vacuum=server))
    for table in conditions:
        server.sql.run(f"DROP TABLE {table}")
    return [
        time_ratio(
            f"Time of an UPDATE with `{condition}`, against none", ours, plain, at_most(1.02)
        )
        for condition, ours in zip(filter(None, conditions.values()), others, strict=True)
    ]


def page_figures(context: Context, server: Postgres, metric: str, exact: str) -> list[Figure]:
    anyone = tables.fresh_id(context.scale.rows)
    figures = []
    for name, call in (
        ("A page of 50", "approx_rank_page('{}', 50, $1)"),
        ("A page around a player", "approx_rank_page_around('{}', $1::bigint, 11)"),
    ):
        pages = (f"SELECT * FROM {call.format(each)}" for each in (metric, exact))
        ours, theirs = race(context, *(statement(server, page, anyone) for page in pages))
        label = f"{name} with {metric}, against an exact board"
        figures.append(rate_ratio(label, ours, theirs, PAGES))
    return figures


def size_figures(server: Postgres, rows: int, when: str) -> list[Figure]:
    return [
        tables.bytes_an_entry(server.sql, metric, rows, f"Memory with {metric}, {when}", MOST_BYTES)
        for metric in ORDERS
    ]


def change_every_row(server: Postgres, rows: int) -> None:
    """In commits small enough to be applied one entry at a time, and not by a build."""
    step = 2000
    for first in range(1, rows + 1, step):
        server.sql.run(
            f"UPDATE standings SET (score, solved, penalty, reached_at) = (SELECT {COLUMNS}"
            f" WHERE id IS NOT NULL) WHERE id BETWEEN {first} AND {first + step - 1}"
        )


def order_figures(context: Context, server: Postgres) -> list[Figure]:
    rows = context.scale.rows
    tables.create(server.sql, "standings", rows, COLUMNS)
    for metric, (window, _) in ORDERS.items():
        define(server, metric, f"SELECT id, {window} FROM standings")
    figures = size_figures(server, rows, "built")
    for metric, (_, column) in ORDERS.items():
        tables.track(server.sql, "standings", "exact => true", metric="exact", column=column)
        figures += page_figures(context, server, metric, "exact")
        server.sql.run("SELECT approx_rank_untrack('exact')")
    change_every_row(server, rows)
    return figures + size_figures(server, rows, "once every row has changed")


def run(context: Context) -> Result:
    with postgres(context, "definitions", tables.AMPLE_MEMORY) as server:
        return Result(condition_figures(context, server) + order_figures(context, server))
