"""An event in which everyone starts at 0 and scores rise, sampled as it runs."""

import time

from harness import errors, tables
from harness.context import Context
from harness.figures import Figure, Result, at_most
from harness.postgres import postgres

RISES_A_PLAYER = 20
SAMPLES = 20
BATCH = 1000  # small enough to be applied as changes, and not by a rebuild


def run(context: Context) -> Result:
    players = context.scale.rows
    rises = RISES_A_PLAYER * players
    # Some players are far more active than others, and gains are log-normal.
    play = f"""
        WITH changed AS (
          UPDATE event SET score = score + ceil(exp(4 + {tables.NORMAL}))
          WHERE id = ANY (ARRAY(SELECT 1 + floor({players} * random() ^ 2)::bigint
                                FROM generate_series(1, {BATCH})))
          RETURNING 1)
        SELECT count(*) FROM changed"""

    with postgres(context) as server:
        sql = server.sql
        tables.create(sql, "event", players, "0::bigint AS score")
        sql.run("ALTER TABLE event SET UNLOGGED")
        tables.track(sql, "event")
        start, background = time.monotonic(), server.background_seconds()
        done, samples = 0.0, []
        for sample in range(1, SAMPLES + 1):
            while done < rises * sample / SAMPLES:
                done += sql.number(play)
            samples.append(errors.measure(sql, "event", "event"))
        seconds = time.monotonic() - start
        share = 100 * (server.background_seconds() - background) / seconds
        builds = sql.text("SELECT builds FROM approx_rank_metrics")

    note = f"{rises:,} rises over {players:,} players"
    return Result(
        [
            Figure(
                "Mean error of the worst sample",
                [max(s.mean for s in samples)],
                "%",
                errors.MEAN_TARGET,
                note,
            ),
            Figure(
                "Worst error of any sample",
                [max(s.worst for s in samples)],
                "%",
                errors.WORST_TARGET,
                f"{SAMPLES} samples",
            ),
            Figure(
                "Background work",
                [share],
                "% of a core",
                at_most(5),
                f"{builds} builds in {seconds:.0f} s",
            ),
        ]
    )
