"""Generated scores, and the tables that hold them."""

import random

from .figures import Figure, at_most
from .libpq import Connection

_MU, _SIGMA = 10, 1.5

NORMAL = "(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))"
LOG_NORMAL = f"floor(exp({_MU} + {_SIGMA} * {NORMAL}))"
MEDIAN_SCORE = 22_026  # exp(_MU)

SOME_MOMENT = "timestamptz '2030-01-01' + random() * interval '7 days'"
EXACT_WITH_TIE_BREAK = "exact => true, tie_break_column => 'reached_at'"
AMPLE_MEMORY = "approx_rank.max_memory = 2GB"

# Words that the load client replaces anew in each request.
FRESH_SCORE = f"@lognormal:{_MU}:{_SIGMA}"


def fresh_id(rows: int) -> str:
    return f"@uniform:1:{rows}"


def draw_score(draw: random.Random) -> int:
    return int(draw.lognormvariate(_MU, _SIGMA))


def log_normal_columns(names: list[str]) -> str:
    return ", ".join(f"{LOG_NORMAL}::bigint AS {name}" for name in names)


def create(
    sql: Connection,
    table: str,
    rows: int,
    columns: str = f"{LOG_NORMAL}::bigint AS score",
    seed: float = 0.5,
) -> None:
    """A table with the ids 1 to rows.  The same arguments give the same scores."""
    sql.run(f"SELECT setseed({seed})")
    _create_as(
        sql,
        table,
        f"SELECT id, {columns} FROM (SELECT generate_series(1::bigint, {rows}) AS id) ids",
    )


def twin(sql: Connection, table: str, original: str, unlogged: bool = False) -> None:
    _create_as(sql, table, f"SELECT * FROM {original} ORDER BY id", unlogged)


def _create_as(sql: Connection, table: str, query: str, unlogged: bool = False) -> None:
    kind = "UNLOGGED" if unlogged else ""
    sql.run(f"CREATE {kind} TABLE {table} WITH (fillfactor = 90) AS {query}")
    sql.run(f"ALTER TABLE {table} ADD PRIMARY KEY (id)")
    sql.run(f"VACUUM ANALYZE {table}")
    prewarm(sql, table)


def prewarm(sql: Connection, table: str) -> None:
    """Else a table would start in shared buffers only if a twin was copied from it."""
    sql.run(f"SELECT pg_prewarm('{table}')")
    sql.run(f"SELECT pg_prewarm(indexrelid) FROM pg_index WHERE indrelid = '{table}'::regclass")


def track(
    sql: Connection,
    table: str,
    options: str = "",
    metric: str = "",
    column: str = "score",
    board: str = "",
) -> None:
    """Tracks the table, by default under its own name, and waits for the build.

    If a board is named, it waits only until that one can be read.
    """
    metric = metric or table
    arguments = f"'{metric}', '{table}', 'id', '{column}'" + (options and f", {options}")
    sql.run(f"SELECT approx_rank_track({arguments})")
    if board:
        sql.run(f"SELECT approx_rank_count('{metric}', {board})")
    else:
        sql.wait_until(f"SELECT state = 'ready' FROM approx_rank_metrics WHERE metric = '{metric}'")


def index_scores(sql: Connection, table: str, columns: str = "score") -> None:
    sql.run(f"CREATE INDEX {table}_score_idx ON {table} ({columns})")
    prewarm(sql, table)


def board_bytes(sql: Connection, metric: str) -> float:
    return sql.number(f"SELECT sum(bytes) FROM approx_rank_boards WHERE metric = '{metric}'")


def bytes_an_entry(sql: Connection, metric: str, rows: int, label: str, most: int) -> Figure:
    size = board_bytes(sql, metric)
    return Figure(label, [size / rows], " bytes an entry", at_most(most), f"{size / 2**20:.1f} MiB")
