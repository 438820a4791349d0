"""Counts, OFFSET pages and window ranks that do not name the extension, with and without it."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, inverses, rate_ratio, time_ratio
from harness.postgres import Postgres, postgres
from harness.race import Contender, Samples, race

COLUMNS = f"{tables.LOG_NORMAL}::bigint AS score, md5(id::text) AS name"
KINDS = {"a default board": "", "an exact board": "exact => true"}

# Each query, and how many times faster it should be on each kind of board.
COUNT = "`count(*) + 1`"
SHAPES = {
    COUNT: ("SELECT count(*) + 1 FROM players WHERE score > $1", (100, 300)),
    "A page of 50 whole rows": (
        "SELECT * FROM players ORDER BY score DESC, id LIMIT 50 OFFSET $1",
        (200, 1000),
    ),
    "One player's `rank() OVER`": (
        "SELECT * FROM (SELECT id, rank() OVER (ORDER BY score DESC) FROM players) r WHERE id = $1",
        (300, 1000),
    ),
}
OTHERS = {
    "A look-up by id": "SELECT * FROM players WHERE id = $1",
    "A sum over ten rows": "SELECT sum(score) FROM players WHERE id BETWEEN $1 AND $1::bigint + 9",
}

# An ordinary query takes up to seconds, and each draws its own depth.
SLOW_SLICE_MS = 500

Times = dict[tuple[str, str], Samples]  # by shape and kind of board


def contender(server: Postgres, mode: str, query: str, word: str, setting: str = "") -> Contender:
    options = f"-capprox_rank.accelerate={mode}" + (setting and f" -c{setting}")
    return Contender(f"{server.address} options='{options}'", (query, word))


def argument(shape: str, rows: int) -> str:
    return tables.FRESH_SCORE if shape == COUNT else tables.fresh_id(rows)


def make_players(server: Postgres, rows: int) -> None:
    server.sql.run("DROP TABLE IF EXISTS players")
    tables.create(server.sql, "players", rows, COLUMNS)
    server.sql.run("ALTER TABLE players ALTER score SET NOT NULL")
    tables.index_scores(server.sql, "players")


def rates(context: Context, server: Postgres, mode: str, shape: str, rows: int) -> Samples:
    racer = contender(server, mode, SHAPES[shape][0], argument(shape, rows))
    if mode == "on":
        return race(context, racer)[0]
    return race(context, racer, cycles=1, slice_ms=SLOW_SLICE_MS)[0]


def require_served(server: Postgres) -> None:
    if not server.sql.number(
        "SELECT (queries_served > 100 * queries_fell_back)::int FROM approx_rank_status"
    ):
        raise RuntimeError("the queries were not served")


def served_figures(context: Context, server: Postgres, rows: int) -> tuple[list[Figure], Times]:
    ordinary = {shape: rates(context, server, "off", shape, rows) for shape in SHAPES}
    figures, times = [], {}
    for number, (kind, options) in enumerate(KINDS.items()):
        tables.track(server.sql, "players", options)
        for shape, (_, targets) in SHAPES.items():
            ours = rates(context, server, "on", shape, rows)
            label = f"{shape}, served from {kind} of {rows:,}, against its ordinary plan"
            figures.append(rate_ratio(label, ours, ordinary[shape], at_least(targets[number])))
            times[shape, kind] = inverses(ours)
        if options:
            server.sql.run("DROP INDEX players_score_idx")
            label = f"{COUNT}, served from {kind} of {rows:,} with no index, against one with it"
            ours = rates(context, server, "on", COUNT, rows)
            figures.append(rate_ratio(label, ours, ordinary[COUNT], at_least(300)))
        require_served(server)
        server.sql.run("SELECT approx_rank_untrack('players')")
    return figures, times


def unserved_figures(context: Context, server: Postgres, rows: int) -> list[Figure]:
    """Under SERIALIZABLE every query falls back.  Both sides read to the same depth."""
    falling = "default_transaction_isolation=serializable"
    afresh = "plan_cache_mode=force_custom_plan"
    figures = []
    tables.track(server.sql, "players")
    for shape, (query, _) in SHAPES.items():
        word = str(tables.MEDIAN_SCORE if shape == COUNT else rows // 2)
        both = (contender(server, mode, query, word, falling) for mode in ("on", "off"))
        ours, theirs = map(inverses, race(context, *both, cycles=2))
        label = f"{shape} that falls back, against its ordinary time"
        figures.append(time_ratio(label, ours, theirs, at_most(1.3)))
    for name, query in OTHERS.items():
        word = tables.fresh_id(rows)
        both = (contender(server, mode, query, word, afresh) for mode in ("on", "off"))
        ours, theirs = map(inverses, race(context, *both))
        label = f"{name}, planned each time, against the setting off"
        figures.append(time_ratio(label, ours, theirs, at_most(1.01)))
    server.sql.run("SELECT approx_rank_untrack('players')")
    return figures


def run(context: Context) -> Result:
    rows, large = context.scale.rows, context.scale.large
    with postgres(context, "ordinary", tables.AMPLE_MEMORY) as server:
        make_players(server, rows)
        unserved = unserved_figures(context, server, rows)
        figures, times = served_figures(context, server, rows)
        make_players(server, large)
        large_figures, large_times = served_figures(context, server, large)
    growth = [
        time_ratio(
            f"{shape} from {kind}, {large:,} rows against {rows:,}",
            large_times[shape, kind],
            times[shape, kind],
            at_most(1.5),
        )
        for shape, kind in times
        if KINDS[kind]
    ]
    return Result(figures + large_figures + growth + unserved)
