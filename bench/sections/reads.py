"""Ranks, top lists and memory, beside Valkey or Redis and plain SQL."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, inverses, rate_ratio, time_ratio
from harness.postgres import Postgres
from harness.race import (
    THEN,
    Contender,
    indexed_count,
    meanwhile,
    one_rank,
    one_update,
    race,
    statement,
    zrevrank,
)
from harness.redis import Redis
from harness.shared import shared_servers

FRIENDS = 100
BUSY_CLIENTS = 4


def by_score(context: Context, server: Postgres, peer: Redis, table: str) -> list[Figure]:
    ours = one_rank(server, "scores")
    absolute = statement(server, "SELECT abs($1::bigint)", tables.FRESH_SCORE)
    rank, idle, built_in, sorted_set = race(
        context,
        ours,
        statement(server, "SELECT 1"),
        absolute,
        zrevrank(peer, table, context.scale.rows),
        cycles=2 * context.scale.cycles,
    )
    busy, busy_built_in = race(
        context, ours, absolute, clients=BUSY_CLIENTS, cycles=2 * context.scale.cycles
    )
    beside_count, count = race(context, ours, indexed_count(server, "indexed"))
    return [
        rate_ratio("One rank, against `SELECT abs($1)`", rank, built_in, at_least(0.97)),
        rate_ratio(
            f"The same with {BUSY_CLIENTS} connections", busy, busy_built_in, at_least(0.93)
        ),
        rate_ratio("One rank, against `SELECT 1`", rank, idle),
        rate_ratio(f"One rank, against {context.peer}'s ZREVRANK", rank, sorted_set),
        rate_ratio("One rank, against an indexed `count(*)`", beside_count, count, at_least(1000)),
    ]


def by_id(context: Context, server: Postgres, peer: Redis, table: str) -> list[Figure]:
    rows = context.scale.rows
    player = tables.fresh_id(rows)
    many = "SELECT approx_rank_of('scores', id) FROM unnest($1::bigint[]) AS id"
    bare = f"SELECT score FROM unnest($1::bigint[]) AS friend JOIN {table} ON id = friend"
    one, row, joined, sorted_set, friends, pipeline, scores = race(
        context,
        statement(server, "SELECT approx_rank_of('scores', $1::bigint)", player),
        statement(server, f"SELECT * FROM {table} WHERE id = $1", player),
        statement(
            server, f"SELECT approx_rank('scores', score) FROM {table} WHERE id = $1", player
        ),
        zrevrank(peer, table, rows),
        Contender(server.address, (many, player), FRIENDS),
        zrevrank(peer, table, rows, FRIENDS),
        Contender(server.address, (bare, player), FRIENDS),
    )
    against = f"against {context.peer}'s ZREVRANK"
    return [
        rate_ratio(f"`approx_rank_of`, {against}", one, sorted_set),
        rate_ratio(
            "`approx_rank_of`, against reading that row by its key", one, row, at_least(1.1)
        ),
        rate_ratio(f"One rank by a query for the id's score, {against}", joined, sorted_set),
        rate_ratio(
            f"Ranks of {FRIENDS} ids in one query, {against} in a pipeline",
            friends,
            pipeline,
            at_least(1.3),
        ),
        rate_ratio(
            f"Ranks of {FRIENDS} ids, against a join that only fetches their scores",
            friends,
            scores,
        ),
    ]


def under_writes(context: Context, server: Postgres, table: str) -> list[Figure]:
    with meanwhile(context, one_update(server, table, context.scale.rows)):
        rank, idle = race(
            context,
            one_rank(server, "scores"),
            statement(server, "SELECT 1"),
            cycles=2 * context.scale.cycles,
        )
    return [
        rate_ratio(
            "One rank beside a flat-out writer, against `SELECT 1`", rank, idle, at_least(0.9)
        )
    ]


def whole_table(context: Context, server: Postgres, table: str) -> list[Figure]:
    rates = race(
        context,
        statement(server, f"SELECT sum(approx_rank('scores', score)) FROM {table}"),
        statement(server, f"SELECT sum(score) FROM {table}"),
        cycles=3,
    )
    ranked, plain = map(inverses, rates)
    calls = [(one - other) / context.scale.rows * 1e9 for one, other in zip(ranked, plain)]
    return [
        time_ratio(
            "Time of `sum(approx_rank(m, score))`, against `sum(score)`",
            ranked,
            plain,
            at_most(1.5),
        ),
        Figure("Time that each further call adds to a query", calls, " ns"),
    ]


def top_lists(context: Context, server: Postgres, peer: Redis, table: str) -> list[Figure]:
    query = (
        "SELECT rank() OVER (ORDER BY score DESC), id, score FROM indexed"
        " ORDER BY score DESC LIMIT 100"
    )
    server.sql.run("CREATE TABLE hundred AS SELECT * FROM approx_rank_page('scores')")
    server.sql.run("VACUUM ANALYZE hundred")
    text = server.sql.text("SELECT approx_rank_page_json('scores')")
    as_json, constant, top, stored, indexed, sorted_set = race(
        context,
        statement(server, "SELECT approx_rank_page_json('scores')"),
        statement(server, f"SELECT '{text}'::json"),
        statement(server, "SELECT * FROM approx_rank_page('scores')"),
        statement(server, "SELECT * FROM hundred"),
        statement(server, query),
        Contender(peer.address, f"ZREVRANGE {table} 0 99 WITHSCORES".split()),
    )
    against = f"against {context.peer}'s ZREVRANGE"
    return [
        rate_ratio(f"Top 100 as JSON, {against}", as_json, sorted_set, at_least(1.1)),
        rate_ratio("Top 100 as JSON, against selecting that text as a constant", as_json, constant),
        rate_ratio(f"Top 100 as rows, {against}", top, sorted_set),
        rate_ratio("Top 100 as rows, against a table of just those", top, stored, at_least(1)),
        rate_ratio("Top 100 as rows, against `rank()` over an index", top, indexed, at_least(1)),
    ]


def top_with_names(context: Context, server: Postgres, peer: Redis, table: str) -> list[Figure]:
    """The top does not change, so the peer's second command can name its ids in advance."""
    sql = server.sql
    tables.create(sql, "players", context.scale.rows, "'player-' || id AS name")
    peer.copy(sql, "players", context.scale.rows, "HSET", "id || ' ' || name")
    ids = sql.text("SELECT string_agg(id, ' ' ORDER BY place) FROM approx_rank_page('scores')")
    ours, names, theirs = race(
        context,
        statement(
            server,
            "SELECT p.rank, u.name, p.score FROM approx_rank_page('scores') p"
            " JOIN players u ON u.id = p.id::bigint",
        ),
        statement(server, f"SELECT name FROM players WHERE id IN ({ids.replace(' ', ', ')})"),
        Contender(
            peer.address, f"ZREVRANGE {table} 0 99 WITHSCORES {THEN} HMGET players {ids}".split()
        ),
    )
    against = f"against {context.peer}'s ZREVRANGE and then HMGET"
    return [
        rate_ratio(f"Top 100 with names, {against}", ours, theirs, at_least(1)),
        rate_ratio(f"Selecting just those names by id, {against}", names, theirs),
    ]


def memory(context: Context, server: Postgres, peer: Redis, table: str) -> list[Figure]:
    sorted_set = peer.number(f"MEMORY USAGE {table} SAMPLES 0")
    board = tables.board_bytes(server.sql, "scores")
    stored = server.sql.number(f"SELECT pg_total_relation_size('{table}')")
    note = f"{sorted_set / 2**20:.1f} MiB against {board / 1024:.1f} KiB"
    note += f"; the table takes {stored / 2**20:.0f} MiB"
    label = f"Memory of {context.peer}'s sorted set, against the board"
    return [Figure(label, [sorted_set / board], "×", note=note)]


def run(context: Context) -> Result:
    with shared_servers(context) as shared:
        server, peer, table = shared.server, shared.peer, shared.sorted_set(context.scale.rows)
        tables.twin(server.sql, "indexed", table)
        tables.index_scores(server.sql, "indexed")
        tables.track(server.sql, table, metric="scores")
        return Result(
            by_score(context, server, peer, table)
            + by_id(context, server, peer, table)
            + whole_table(context, server, table)
            + top_lists(context, server, peer, table)
            + top_with_names(context, server, peer, table)
            + memory(context, server, peer, table)
            + under_writes(context, server, table)
        )
