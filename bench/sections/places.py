"""Exact boards, and exact places and pages on default ones."""

from functools import partial

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, inverses, rate_ratio, time_ratio
from harness.postgres import Postgres
from harness.race import (
    THEN,
    Contender,
    one_rank,
    one_update,
    race,
    statement,
    take_turns,
    zrevrank,
)
from harness.shared import Shared, shared_servers

PAGE = 100


def memory(context: Context, server: Postgres, table: str) -> list[Figure]:
    sql, rows = server.sql, context.scale.rows
    sql.run(f"CREATE TABLE timed AS SELECT *, {tables.SOME_MOMENT} AS reached_at FROM {table}")
    tables.track(sql, "timed", tables.EXACT_WITH_TIE_BREAK)
    return [
        tables.bytes_an_entry(sql, "exact", rows, "Memory of an exact board, as built", 20),
        tables.bytes_an_entry(sql, "timed", rows, "The same with a tie-break", 30),
    ]


def around(context: Context, shared: Shared) -> list[Figure]:
    rows = context.scale.rows
    key = shared.sorted_set(rows)
    rank = zrevrank(shared.peer, key, rows)
    window = ("ZRANGE", key, "@reply:-5", "@reply:5", "REV", "WITHSCORES")
    ours, theirs, idle = race(
        context,
        statement(
            shared.server,
            "SELECT * FROM approx_rank_page_around('exact', $1::bigint)",
            tables.fresh_id(rows),
        ),
        Contender(rank.address, (*rank.words, THEN, *window)),
        statement(shared.server, "SELECT 1"),
    )
    label = f"`approx_rank_page_around`, exact, against {context.peer}'s ZREVRANK and then ZRANGE"
    return [
        rate_ratio(label, ours, theirs, at_least(1.1)),
        rate_ratio(
            "`approx_rank_page_around`, exact, against `SELECT 1`", ours, idle, at_least(0.5)
        ),
    ]


def page(server: Postgres, metric: str, deepest: int) -> Contender:
    query = f"SELECT * FROM approx_rank_page('{metric}', {PAGE}, $1)"
    return statement(server, query, f"@uniform:1:{deepest}")


def depth(context: Context, server: Postgres, metric: str, rows: int) -> Figure:
    deep, first = race(context, page(server, metric, rows - PAGE), page(server, metric, 1))
    label = f"Time of a page at a random depth of {rows:,} exact entries, against the first"
    return time_ratio(label, inverses(deep), inverses(first), at_most(1.2))


def whole_table(context: Context, server: Postgres, table: str) -> list[Figure]:
    ranked, plain, build, count = take_turns(
        context.scale.rounds,
        *(
            partial(server.sql.seconds, query)
            for query in (
                f"SELECT sum(approx_rank('exact', score)) FROM {table}",
                f"SELECT sum(score) FROM {table}",
                "SELECT approx_rank_rebuild('exact')",
                f"SELECT count(*) FROM {table}",
            )
        ),
    )
    return [
        time_ratio(
            "Time of `sum(approx_rank(m, score))`, exact, against `sum(score)`",
            ranked,
            plain,
            at_most(3),
        ),
        time_ratio("Time of an exact build, against `count(*)`", build, count, at_most(6)),
    ]


def write_and_read(context: Context, server: Postgres, original: str) -> list[Figure]:
    """The UPDATE commits first, so the rank has its change to apply."""
    options = {"usual": "", "whole": "exact => true", "long": "top_size => 100000"}
    contenders = []
    for table, option in options.items():
        tables.twin(server.sql, table, original)
        tables.track(server.sql, table, option)
        update, rank = one_update(server, table, context.scale.rows), one_rank(server, table)
        contenders.append(statement(server, *update.words, THEN, *rank.words))
    usual, *others = race(context, *contenders, cycles=2 * context.scale.cycles)
    return [
        rate_ratio(
            f"An UPDATE and a rank with `{option}`, against the defaults",
            rates,
            usual,
            at_least(0.9),
        )
        for option, rates in zip(filter(None, options.values()), others)
    ]


def below_the_list(context: Context, server: Postgres, original: str) -> list[Figure]:
    rows = context.scale.rows
    tables.twin(server.sql, "placed", original)
    tables.index_scores(server.sql, "placed", "score DESC, id")
    tables.track(server.sql, "placed")
    by_index = server.address_with("enable_seqscan=off")
    counting = (
        "SELECT 1 + count(*) FROM placed WHERE score > (SELECT score FROM placed WHERE id = $1)"
    )
    skipping = f"SELECT id, score FROM placed ORDER BY score DESC, id LIMIT {PAGE} OFFSET $1"
    place, count, pages, offset = race(
        context,
        statement(server, "SELECT approx_rank_place('placed', $1::bigint)", tables.fresh_id(rows)),
        Contender(by_index, (counting, tables.fresh_id(rows))),
        page(server, "placed", rows - PAGE),
        Contender(by_index, (skipping, tables.fresh_id(rows - PAGE))),
    )
    label = "on a default board with an index, against an indexed"
    return [
        rate_ratio(f"`approx_rank_place` {label} `count(*)`", place, count, at_least(30)),
        rate_ratio(f"`approx_rank_page` {label} `OFFSET`", pages, offset, at_least(30)),
    ]


def run(context: Context) -> Result:
    scale = context.scale
    with shared_servers(context) as shared:
        server, table = shared.server, shared.table(scale.rows)
        tables.track(server.sql, table, "exact => true", metric="exact")
        tables.track(server.sql, shared.table(scale.large), "exact => true", metric="large")
        return Result(
            [
                *memory(context, server, table),
                *around(context, shared),
                depth(context, server, "exact", scale.rows),
                depth(context, server, "large", scale.large),
                *whole_table(context, server, table),
                *below_the_list(context, server, table),
                *write_and_read(context, server, table),
            ]
        )
