"""Far more boards than memory holds."""

import time

from harness import tables
from harness.context import FULL, Context
from harness.figures import Figure, Result, at_most, duration, inverses, time_ratio
from harness.libpq import Connection
from harness.postgres import FAST_LOADING, Postgres, postgres
from harness.race import race, statement

ENTRIES = 30
BOARDS_A_STATEMENT = 1000
LAST_PART = 0.25  # of the boards; more than memory holds


def load(sql: Connection, boards: int) -> None:
    """The rows come frozen and in the index's order, which makes both steps quick."""
    program = (
        f"BEGIN {{ for (b = 1; b <= {boards}; b++) for (e = {ENTRIES}; e > 0; e--)"
        ' printf "%d,%d,%d\\n", b, ++id, (e + rand()) * 1000 }'
    )
    sql.run(
        "CREATE TABLE cohorts (cohort integer, id bigint, score bigint);"
        f"COPY cohorts FROM PROGRAM $$awk '{program}'$$ (DELIMITER ',', FREEZE)"
    )
    sql.run("SET maintenance_work_mem = '1GB'")
    sql.run("CREATE INDEX ON cohorts (cohort, score DESC, id)")
    sql.run("RESET maintenance_work_mem; ANALYZE cohorts")


def serving(sql: Connection, first: int, boards: int) -> Figure:
    """Reads the boards from "first" on, in order."""
    wrong = 0.0
    start = time.perf_counter()
    for low in range(first, boards + 1, BOARDS_A_STATEMENT):
        high = min(low + BOARDS_A_STATEMENT - 1, boards)
        wrong += sql.number(
            f"SELECT count(*) FROM generate_series({low}, {high}) AS b"
            f" WHERE approx_rank_count('cohorts', b) IS DISTINCT FROM {ENTRIES}"
        )
    seconds = time.perf_counter() - start
    label = f"Boards not served, of {boards:,} with {ENTRIES} entries each"
    note = f"{boards - first + 1:,} read in {duration(seconds)}"
    return Figure(label, [wrong], "", at_most(0), note)


def cold_read(context: Context, server: Postgres, last: int) -> Figure:
    """Draws from the boards up to "last", which later reads have pushed out."""
    warm = server.sql.number(
        f"SELECT count(*) FROM approx_rank_boards WHERE board::integer <= {last}"
    )
    words = (f"@uniform:1:{ENTRIES * 1000}", f"@uniform:1:{last}")
    by_hand = (
        "SELECT min(rank) FROM (SELECT score, rank() OVER (ORDER BY score DESC) FROM cohorts"
        " WHERE cohort = $2) ranked WHERE score <= $1"
    )
    ours, theirs = race(
        context,
        statement(server, "SELECT approx_rank('cohorts', $1::bigint, $2::integer)", *words),
        statement(server, by_hand, *words),
    )
    label = "Time of a rank on a cold board, against an indexed `rank()` over its rows"
    figure = time_ratio(label, inverses(ours), inverses(theirs), at_most(5))
    figure.note += f"; {warm / last:.1%} of those boards were in memory"
    return figure


def run(context: Context) -> Result:
    boards = context.scale.cold_boards
    last_cold = int(boards * (1 - LAST_PART))
    with postgres(context, settings=FAST_LOADING + context.scale.cold_settings) as server:
        load(server.sql, boards)
        tables.track(server.sql, "cohorts", "board_column => 'cohort'", board="1")
        first = 1 if context.scale == FULL else last_cold + 1
        return Result([serving(server.sql, first, boards), cold_read(context, server, last_cold)])
