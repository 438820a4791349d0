"""Generated scores, and the tables that hold them."""

from .libpq import Connection

_MU, _SIGMA = 10, 1.5

NORMAL = "(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))"
LOG_NORMAL = f"floor(exp({_MU} + {_SIGMA} * {NORMAL}))"
MEDIAN_SCORE = 22_026  # exp(_MU)

# Words that the load client replaces anew in each request.
FRESH_SCORE = f"@lognormal:{_MU}:{_SIGMA}"


def fresh_id(rows: int) -> str:
    return f"@uniform:1:{rows}"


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
    _prewarm(sql, table)


def _prewarm(sql: Connection, table: str) -> None:
    """Else a table would start in shared buffers only if a twin was copied from it."""
    sql.run(f"SELECT pg_prewarm('{table}')")
    sql.run(f"SELECT pg_prewarm(indexrelid) FROM pg_index WHERE indrelid = '{table}'::regclass")


def track(
    sql: Connection, table: str, options: str = "", metric: str = "", column: str = "score"
) -> None:
    """Tracks the table, by default under its own name, and waits for the build."""
    metric = metric or table
    arguments = f"'{metric}', '{table}', 'id', '{column}'" + (options and f", {options}")
    sql.run(f"SELECT approx_rank_track({arguments})")
    sql.wait_until(f"SELECT state = 'ready' FROM approx_rank_metrics WHERE metric = '{metric}'")


def index_scores(sql: Connection, table: str) -> None:
    sql.run(f"CREATE INDEX ON {table} (score)")
    _prewarm(sql, table)


def board_bytes(sql: Connection, metric: str) -> float:
    return sql.number(f"SELECT sum(bytes) FROM approx_rank_boards WHERE metric = '{metric}'")
