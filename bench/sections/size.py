"""How costs change from a small table to a large one."""

import statistics
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from harness import tables
from harness.context import Context
from harness.figures import (
    Figure,
    Points,
    Result,
    Target,
    at_least,
    at_most,
    rate_ratio,
    ratios,
    time_ratio,
)
from harness.libpq import Connection
from harness.postgres import Postgres
from harness.race import (
    Contender,
    indexed_count,
    one_rank,
    one_update,
    race,
    statement,
    take_turns,
    zrevrank,
)
from harness.shared import Shared, shared_servers


def growth(label: str, rates: list[list[float]], target: Target) -> Figure:
    """Takes our rates at both sizes, then the untracked table's."""
    ours, untracked = ratios(rates[0], rates[1]), ratios(rates[2], rates[3])
    note = " against ".join(f"{statistics.median(each):.2f}×" for each in (ours, untracked))
    return Figure(label, ratios(ours, untracked), "×", target, note)


def flatness(context: Context, server: Postgres, ends: tuple[int, int]) -> list[Figure]:
    def by_id(table: str, rows: int) -> Contender:
        value = f"approx_rank('{table}{rows}', score)" if table == "scores" else "score"
        return statement(
            server, f"SELECT {value} FROM {table}{rows} WHERE id = $1", tables.fresh_id(rows)
        )

    cases = [(table, rows) for table in ("scores", "untracked") for rows in ends]
    reads = race(context, *(by_id(*case) for case in cases))
    updates = race(
        context, *(one_update(server, f"{table}{rows}", rows) for table, rows in cases), clients=2
    )
    server.sql.run("VACUUM")
    span = f"from {ends[0]:,} to {ends[1]:,} rows, against untracked"
    return [
        growth(f"Growth in the time of a rank by id {span}", reads, at_most(1.2)),
        growth(f"Growth in the time of an UPDATE {span}", updates, at_most(1.2)),
    ]


def around(server: Postgres, rows: int) -> Contender:
    # One random id in a hundred, or fewer, lies inside the top.
    return statement(
        server,
        f"SELECT * FROM approx_rank_around('scores{rows}', $1::bigint)",
        tables.fresh_id(rows),
    )


def around_without_index(context: Context, server: Postgres) -> Figure:
    [rates] = race(context, around(server, context.scale.rows), cycles=2)
    label = f"`approx_rank_around` at {context.scale.rows:,} rows with no index on the score"
    return Figure(label, [1000 / rate for rate in rates], " ms")


def around_with_index(context: Context, server: Postgres, ends: tuple[int, int]) -> Figure:
    small, large = race(context, *(around(server, rows) for rows in ends))
    label = f"`approx_rank_around` with an index, at {ends[1]:,} rows against {ends[0]:,}"
    return rate_ratio(label, large, small, at_least(0.5))


def build_memory(server: Postgres, rows: int) -> Figure:
    """The most that a new connection's private memory grows during a build."""
    sql = Connection(server.address)
    status = Path("/proc", sql.text("SELECT pg_backend_pid()"), "status")
    allowed = sql.number("SELECT pg_size_bytes(current_setting('maintenance_work_mem'))") / 2**20

    def private_mib() -> float:
        return int(status.read_text().partition("RssAnon:")[2].split()[0]) / 1024

    sql.run(f"SELECT approx_rank_count('scores{rows}')")  # fills the catalog caches
    before = peak = private_mib()
    with ThreadPoolExecutor() as pool:
        build = pool.submit(sql.run, f"SELECT approx_rank_rebuild('scores{rows}')")
        while not wait([build], timeout=0.002).done:
            peak = max(peak, private_mib())
        build.result()
    sql.close()
    label = f"Memory of a build of {rows:,} rows"
    return Figure(
        label, [peak - before], " MiB", at_most(allowed), "the target is `maintenance_work_mem`"
    )


def cloning(sql: Connection, rows: int, turns: int) -> Figure:
    build, clone = take_turns(
        turns,
        partial(sql.seconds, f"SELECT approx_rank_rebuild('scores{rows}')"),
        partial(
            sql.seconds,
            f"SELECT approx_rank_import('clone', 'origin', approx_rank_export('scores{rows}'))",
        ),
    )
    sql.run("SELECT approx_rank_detach('clone', 'origin')")
    return time_ratio(
        f"Time of a build of {rows:,} rows, against export and import", build, clone, at_least(50)
    )


def peers(context: Context, shared: Shared, sizes: list[int]) -> dict[str, Points]:
    server = shared.server
    lines: dict[str, Points] = {}

    def add(names: list[str], contenders: list[Contender], cycles: int) -> None:
        rates = iter(race(context, *contenders, cycles=cycles))
        for name in names:
            lines[name] = [(rows, 1 / statistics.median(next(rates))) for rows in sizes]

    add(
        ["approx_rank", f"{context.peer} ZREVRANK", "SELECT 1"],
        [one_rank(server, f"scores{rows}") for rows in sizes]
        + [zrevrank(shared.peer, shared.sorted_set(rows), rows) for rows in sizes]
        + [statement(server, "SELECT 1") for _ in sizes],
        cycles=4,
    )
    add(["indexed count(*)"], [indexed_count(server, f"scores{rows}") for rows in sizes], cycles=3)
    return lines


def run(context: Context) -> Result:
    scale = context.scale
    ends, sizes = (scale.small, scale.large), [scale.small, scale.rows, scale.large]
    with shared_servers(context) as shared:
        server, sql = shared.server, shared.server.sql
        for rows in sizes:
            tables.track(sql, shared.table(rows))
        figures = []
        for rows in ends:
            tables.twin(sql, f"untracked{rows}", f"scores{rows}")
            size = tables.board_bytes(sql, f"scores{rows}") / 1024
            figures.append(
                Figure(f"Size of a board of {rows:,} entries", [size], " KiB", at_most(30))
            )
        figures += flatness(context, server, ends)
        figures += [build_memory(server, scale.large), cloning(sql, scale.large, scale.turns)]
        figures.append(around_without_index(context, server))

        for rows in sizes:
            tables.index_scores(sql, f"scores{rows}")
        figures.append(around_with_index(context, server, ends))
        return Result(figures, {"rank": peers(context, shared, sizes)})
