"""Ranks, top lists and memory, beside Redis and plain SQL."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, rate_ratio, time_ratio
from harness.postgres import Postgres, postgres
from harness.race import (
    Contender,
    indexed_count,
    meanwhile,
    one_rank,
    one_update,
    race,
    statement,
    zrevrank,
)
from harness.redis import Redis, redis


def round_trips(context: Context, server: Postgres, peer: Redis) -> list[Figure]:
    rows = context.scale.rows
    ours = one_rank(server, "scores")
    rank, by_id, idle, parameter, built_in, sorted_set = race(
        context,
        ours,
        statement(
            server,
            "SELECT approx_rank('scores', score) FROM scores WHERE id = $1",
            tables.fresh_id(rows),
        ),
        statement(server, "SELECT 1"),
        statement(server, "SELECT $1::bigint", tables.FRESH_SCORE),
        statement(server, "SELECT abs($1::bigint)", tables.FRESH_SCORE),
        zrevrank(peer, "scores", rows),
    )
    beside_count, count = race(context, ours, indexed_count(server, "indexed"))
    return [
        rate_ratio("One rank, against `SELECT 1`", rank, idle, at_least(0.95)),
        rate_ratio("One rank, against `SELECT $1`", rank, parameter),
        rate_ratio("One rank, against `SELECT abs($1)`", rank, built_in),
        rate_ratio("`SELECT abs($1)`, against `SELECT 1`", built_in, idle),
        rate_ratio("One rank, against ZREVRANK", rank, sorted_set, at_least(1)),
        rate_ratio("One rank, against an indexed `count(*)`", beside_count, count, at_least(1000)),
        rate_ratio("One rank by id, against ZREVRANK", by_id, sorted_set),
    ]


def under_writes(context: Context, server: Postgres) -> list[Figure]:
    with meanwhile(context, one_update(server, "scores", context.scale.rows)):
        rank, idle = race(context, one_rank(server, "scores"), statement(server, "SELECT 1"))
    return [
        rate_ratio(
            "One rank beside a flat-out writer, against `SELECT 1`", rank, idle, at_least(0.9)
        )
    ]


def whole_table(context: Context, server: Postgres) -> list[Figure]:
    rates = race(
        context,
        statement(server, "SELECT sum(approx_rank('scores', score)) FROM scores"),
        statement(server, "SELECT sum(score) FROM scores"),
        cycles=3,
    )
    ranked, plain = ([1 / rate for rate in each] for each in rates)
    calls = [(one - other) / context.scale.rows * 1e9 for one, other in zip(ranked, plain)]
    return [
        time_ratio(
            "Time of `sum(approx_rank(m, score))`, against `sum(score)`",
            ranked,
            plain,
            at_most(1.5),
        ),
        Figure("Time that one call adds to that sum", calls, " ns"),
    ]


def top_lists(context: Context, server: Postgres, peer: Redis) -> list[Figure]:
    query = (
        "SELECT rank() OVER (ORDER BY score DESC), id, score FROM indexed"
        " ORDER BY score DESC LIMIT 100"
    )
    top, indexed, sorted_set = race(
        context,
        statement(server, "SELECT * FROM approx_rank_top('scores', 100)"),
        statement(server, query),
        Contender(peer.address, "ZREVRANGE scores 0 99 WITHSCORES".split()),
    )
    return [
        rate_ratio("Top 100, against `rank()` over an index", top, indexed, at_least(1)),
        rate_ratio("Top 100, against ZREVRANGE", top, sorted_set),
    ]


def memory(server: Postgres, peer: Redis) -> list[Figure]:
    sorted_set = peer.number("MEMORY USAGE scores SAMPLES 0")
    board = tables.board_bytes(server.sql, "scores")
    table = server.sql.number("SELECT pg_total_relation_size('scores')")
    note = f"{sorted_set / 2**20:.1f} MiB against {board / 1024:.1f} KiB"
    note += f"; the table takes {table / 2**20:.0f} MiB"
    return [
        Figure(
            "Memory of the sorted set, against the board",
            [sorted_set / board],
            "×",
            at_least(3000),
            note,
        )
    ]


def run(context: Context) -> Result:
    with postgres(context) as server, redis(context) as peer:
        tables.create(server.sql, "scores", context.scale.rows)
        tables.twin(server.sql, "indexed", "scores")
        tables.index_scores(server.sql, "indexed")
        tables.track(server.sql, "scores")
        peer.copy(server.sql, "scores", context.scale.rows)
        return Result(
            round_trips(context, server, peer)
            + whole_table(context, server)
            + top_lists(context, server, peer)
            + memory(server, peer)
            + under_writes(context, server)
        )
