"""What tracking costs a single-row UPDATE."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, above, at_least, rate_ratio
from harness.postgres import Postgres, postgres
from harness.race import one_update, race

METRICS = [f"score{n}" for n in range(10)]


def hot_share(server: Postgres, table: str) -> float:
    return server.sql.number(
        "SELECT n_tup_hot_upd::float8 / n_tup_upd FROM pg_stat_user_tables"
        f" WHERE relname = '{table}'"
    )


def one_metric(context: Context, server: Postgres) -> list[Figure]:
    names = ("tracked", "untracked", "indexed")
    updates = [one_update(server, name, context.scale.rows) for name in names]
    figures = []
    for clients, slice_ms in ((2, 25), (32, 50)):
        tracked, untracked, indexed = race(
            context, *updates, clients=clients, slice_ms=slice_ms, vacuum=server
        )
        label = f"UPDATE, {clients} connections, against"
        figures.append(rate_ratio(f"{label} untracked", tracked, untracked, at_least(0.89)))
        figures.append(rate_ratio(f"{label} an index on the score", tracked, indexed, above(1)))
    shares = [hot_share(server, name) for name in names]
    note = ", ".join(f"{share:.1%} {name}" for share, name in zip(shares, names))
    figures.append(
        Figure(
            "Share of HOT updates, against untracked",
            [shares[0] / shares[1]],
            "×",
            at_least(0.99),
            note,
        )
    )
    return figures


def against_untracked(
    context: Context, server: Postgres, suffix: str, columns: list[str]
) -> list[list[float]]:
    updates = [
        one_update(server, name + suffix, context.scale.rows, columns)
        for name in ("tracked", "untracked")
    ]
    return race(context, *updates, clients=2, cycles=2 * context.scale.cycles, vacuum=server)


def run(context: Context) -> Result:
    with postgres(context) as server:
        sql, rows = server.sql, context.scale.rows
        tables.create(
            sql, "tracked", rows, f"{tables.LOG_NORMAL}::bigint AS score, 0::bigint AS coins"
        )
        tables.twin(sql, "untracked", "tracked")
        tables.twin(sql, "indexed", "tracked")
        tables.index_scores(sql, "indexed")
        tables.track(sql, "tracked")
        figures = one_metric(context, server)
        tracked, untracked = against_untracked(context, server, "", ["coins"])
        figures.append(
            rate_ratio(
                "UPDATE of another column, against untracked", tracked, untracked, at_least(0.97)
            )
        )

        tables.create(sql, "tracked10", rows, tables.log_normal_columns(METRICS))
        tables.twin(sql, "untracked10", "tracked10")
        for metric in METRICS:
            tables.track(sql, "tracked10", metric=metric, column=metric)
        tracked, untracked = against_untracked(context, server, "10", METRICS)
        figures.append(
            rate_ratio("UPDATE of 10 metrics, against untracked", tracked, untracked, at_least(0.8))
        )
        return Result(figures)
