"""An event in which everyone starts at 0 and scores rise, sampled as it runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import errors, tables
from harness.context import FULL, Context
from harness.figures import Figure, Result, at_most
from harness.libpq import Connection
from harness.postgres import Postgres, postgres

RISES_A_PLAYER = 20
BATCH = 1000  # small enough to be applied as changes, and not by a rebuild

# Each exact metric's options, its label, and the most bytes that an entry may take.
EXACT = {
    "whole": ("exact => true", "Memory of an exact board after the event", 24),
    "timed": (tables.EXACT_WITH_TIE_BREAK, "Memory of one with a tie-break after the event", 34),
}


def play(server: Postgres, players: int, rises: float, connections: int) -> None:
    """Raises that many scores.  Each connection has players of its own, so none deadlocks."""

    def play_part(part: int) -> None:
        # Some players are far more active than others, and gains are log-normal.
        player = f"{part + 1} + {connections} * floor({players // connections} * random() ^ 2)"
        batch = f"""
            WITH changed AS (
              UPDATE event SET score = score + ceil(exp(4 + {tables.NORMAL})), reached_at = now()
              WHERE id = ANY (ARRAY(SELECT ({player})::bigint FROM generate_series(1, {BATCH})))
              RETURNING 1)
            SELECT count(*) FROM changed"""
        with closing(Connection(server.address)) as sql:
            done = 0.0
            while done < rises / connections:
                done += sql.number(batch)

    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(play_part, range(connections)))


def set_up(sql: Connection, players: int, exact: bool) -> None:
    tables.create(sql, "event", players, "0::bigint AS score, now() AS reached_at")
    sql.run("ALTER TABLE event SET UNLOGGED")
    tables.track(sql, "event")
    for metric, (options, _, _) in EXACT.items() if exact else ():
        tables.track(sql, "event", options, metric)


def background_work(context: Context) -> list[Figure]:
    """A play of its own: one connection, and only the default board."""
    players = context.scale.rows
    with postgres(context) as server:
        set_up(server.sql, players, exact=False)
        start, background = time.monotonic(), server.background_seconds()
        play(server, players, RISES_A_PLAYER * players, connections=1)
        seconds = time.monotonic() - start
        share = 100 * (server.background_seconds() - background) / seconds
        note = (
            f"{server.sql.text('SELECT builds FROM approx_rank_metrics')} builds in {seconds:.0f} s"
        )
    return [Figure("Background work", [share], "% of a core", at_most(5), note)]


def errors_and_memory(context: Context) -> list[Figure]:
    players, count = context.scale.rows, 4 * context.scale.turns
    rises = RISES_A_PLAYER * players
    with postgres(context, settings=tables.AMPLE_MEMORY) as server:
        sql, samples = server.sql, []
        set_up(sql, players, exact=True)
        for _ in range(count):
            play(server, players, rises / count, connections=2)
            samples.append(errors.measure(sql, "event", "event"))
        mean, worst = max(s.mean for s in samples), max(s.worst for s in samples)
        note = f"{rises:,} rises over {players:,} players"
        figures = [
            Figure("Mean error of the worst sample", [mean], "%", errors.MEAN_TARGET, note),
            Figure(
                "Worst error of any sample", [worst], "%", errors.WORST_TARGET, f"{count} samples"
            ),
        ]
        for metric, (_, label, most) in EXACT.items():
            sql.run(f"SELECT approx_rank_count('{metric}')")  # applies the last commits
            figure = tables.bytes_an_entry(sql, metric, players, label, most)

            # A second build would have packed the board anew.
            builds = sql.text(f"SELECT builds FROM approx_rank_metrics WHERE metric = '{metric}'")
            figure.note += f"; builds: {builds}"
            figures.append(figure)
        return figures


def run(context: Context) -> Result:
    figures = errors_and_memory(context)
    return Result(figures + background_work(context) if context.scale == FULL else figures)
