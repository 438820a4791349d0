"""Three shards: delay, WAL, global ranks and many sources."""

import math
import random
import statistics
import time

from harness import errors, tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, duration, rate_ratio, ratios
from harness.libpq import Connection
from harness.postgres import Postgres, postgres
from harness.race import load, meanwhile, one_rank, one_update, race, statement, take_turns

SETTINGS = "shared_buffers = 512MB\nwal_level = logical\n"
STEADY_RATE = 2_000
WAL_RATE = 10_000
WAL_MILLISECONDS = 3000  # longer than the pause between images
LEADER = 10**12
SHARDS = {"a": tables.LOG_NORMAL, "b": f"5e4 + 1e4 * {tables.NORMAL}", "c": "random() * 3e6"}


def delays(
    context: Context, origin: Connection, write: str, readers: dict[str, Connection], seen: str
) -> dict[str, list[float]]:
    """Times writes, made at random moments, until each reader has seen them.

    The writes are numbered from 1, and the query "seen" gives the latest visible number.
    """
    written: list[float] = []
    found: dict[str, list[float]] = {name: [] for name in readers}
    moments = random.Random(1)
    stop = time.monotonic() + context.scale.probe_seconds
    while time.monotonic() < stop or any(len(each) < len(written) for each in found.values()):
        if time.monotonic() < stop and moments.random() < 0.1:
            written.append(time.monotonic())
            origin.run(write.format(n=len(written)))
        for name, each in found.items():
            count = max(int(readers[name].number(seen)), 0)
            each += [time.monotonic() - moment for moment in written[len(each) : count]]
        if time.monotonic() > stop + 60:
            raise RuntimeError("a write never became visible")
        time.sleep(0.005)
    return found


def delay_figures(
    label: str, found: dict[str, list[float]], share: float, bound_ms: int
) -> list[Figure]:
    return [
        Figure(
            label.format(name),
            [1000 * sorted(each)[math.ceil(share * len(each)) - 1]],
            " ms",
            at_most(bound_ms),
            f"median {duration(statistics.median(each))} of {len(each)} writes",
        )
        for name, each in found.items()
    ]


def freshness(context: Context, origin: Postgres, readers: dict[str, Connection]) -> list[Figure]:
    # These writes stay clear of the top, so no change is published early on its account.
    ceiling = 10 * tables.MEDIAN_SCORE
    query = (
        f"UPDATE scores SET score = least($2, {ceiling}::bigint)"
        f" WHERE id = $1 AND score <= {ceiling}"
    )
    steady = statement(origin, query, tables.fresh_id(context.scale.rows), tables.FRESH_SCORE)
    with meanwhile(context, steady, STEADY_RATE):
        # Every shard began with the same number of entries.
        others = delays(
            context,
            origin.sql,
            f"INSERT INTO scores VALUES (-{{n}}, {tables.MEDIAN_SCORE})",
            readers,
            f"SELECT approx_rank_count('scores') % {context.scale.rows}",
        )
        leaders = delays(
            context,
            origin.sql,
            f"INSERT INTO scores VALUES ({LEADER} + {{n}}, {LEADER} + {{n}})",
            readers,
            f"SELECT score - {LEADER} FROM approx_rank_top('scores', 1)",
        )
    return [
        *delay_figures("Delay of a new leader on {}, 99th percentile", leaders, 0.99, 500),
        *delay_figures("Delay of another change on {}, longest", others, 1, 3000),
    ]


def global_ranks(shards: dict[str, Postgres], reader: Connection) -> list[Figure]:
    reader.run("CREATE TABLE everyone (LIKE scores)")
    for shard in shards.values():
        # Once this entry is counted, so is every earlier change on its shard.
        shard.sql.run(f"INSERT INTO scores VALUES (0, 0); COPY scores TO '{shard.directory}/copy'")
        reader.run(f"COPY everyone FROM '{shard.directory}/copy'")
    reader.wait_until(
        f"SELECT approx_rank_count('scores') = {reader.text('SELECT count(*) FROM everyone')}"
    )
    broken = reader.number(
        """
        SELECT count(*) FILTER (WHERE (exact <= 1000 AND rank <> exact) OR rank < previous
                                   OR exact NOT BETWEEN best AND worst
                                   OR worst - best > greatest(0.02 * exact, 50))
        FROM (SELECT *, sum(n) OVER better - n + 1 AS exact, lag(rank) OVER better AS previous
              FROM (SELECT score, count(*) AS n FROM everyone GROUP BY score) s,
                   approx_rank_detail('scores', score)
              WINDOW better AS (ORDER BY score DESC)) ranked"""
    )
    return [
        *errors.measure(reader, "scores", "everyone").figures("Three shards"),
        Figure(
            "Three shards: scores inexact in the top, out of order or out of bounds",
            [broken],
            "",
            at_most(0),
        ),
    ]


def wal_share(context: Context, server: Postgres) -> Figure:
    """Everything that the tracked table's updates add to the WAL counts as publishing."""
    sql, milliseconds = server.sql, WAL_MILLISECONDS
    paces = []

    def bytes_an_update(table: str) -> float:
        with load(
            context, [one_update(server, table, context.scale.rows)], 2, 1, milliseconds, WAL_RATE
        ) as client:
            start = sql.text("SELECT pg_current_wal_insert_lsn()")
            paces.append(client.round()[0])
            written = sql.number(f"SELECT pg_current_wal_insert_lsn() - '{start}'")
        if table == "scores":
            time.sleep(2.5)  # the last changes' image must not count for the other table
        return written / (paces[-1] * milliseconds / 1000)

    tracked, untracked = take_turns(
        min(context.scale.turns, 3),
        lambda: bytes_an_update("scores"),
        lambda: bytes_an_update("untracked"),
    )
    shares = [100 * (ratio - 1) for ratio in ratios(tracked, untracked)]
    note = (
        f"at {statistics.median(paces):,.0f} updates/s of {statistics.median(untracked):.0f} bytes"
    )
    return Figure("WAL of publishing, against the updates' own", shares, "%", at_most(10), note)


def many_sources(context: Context, server: Postgres) -> Figure:
    tables.track(server.sql, "scores", metric="eight")
    server.sql.run(
        "SELECT approx_rank_import('eight', 's' || n, approx_rank_export('scores'))"
        " FROM generate_series(2, 8) n"
    )
    eight, one = race(context, one_rank(server, "eight"), one_rank(server, "scores"))
    return rate_ratio("One rank over 8 sources, against one source", eight, one, at_least(0.8))


def follow(reader: Connection, name: str, shard: Postgres) -> None:
    reader.run("SET client_min_messages = error")  # reads warn until the first image has come
    shard.sql.run("CREATE PUBLICATION ranks FOR TABLE approx_rank_images")
    reader.run(f"CREATE SUBSCRIPTION from_{name} CONNECTION '{shard.address}' PUBLICATION ranks")
    reader.run(f"SELECT approx_rank_attach('scores', '{name}')")


def run(context: Context) -> Result:
    named = {name: f"{SETTINGS}approx_rank.source_name = '{name}'" for name in SHARDS}
    with (
        postgres(context, "a", named["a"]) as a,
        postgres(context, "b", named["b"]) as b,
        postgres(context, "c", named["c"]) as c,
    ):
        shards = {"a": a, "b": b, "c": c}
        for name, shard in shards.items():
            tables.create(
                shard.sql, "scores", context.scale.rows, f"({SHARDS[name]})::bigint AS score"
            )
            tables.track(shard.sql, "scores")
        tables.twin(a.sql, "untracked", "scores")
        follow(b.sql, "a", a)
        follow(b.sql, "c", c)
        b.sql.wait_until(f"SELECT approx_rank_count('scores') = {3 * context.scale.rows}")

        figures = [wal_share(context, a)]
        figures += freshness(context, a, {"another shard": b.sql})
        figures += global_ranks(shards, b.sql)
        return Result([*figures, many_sources(context, c)])
