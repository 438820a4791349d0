"""Work on a whole table: loading, building and finalizing."""

from functools import partial

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, time_ratio
from harness.libpq import Connection
from harness.postgres import postgres
from harness.race import take_turns

BY_HAND = """
    CREATE TABLE results AS
    SELECT id, score, rank() OVER (ORDER BY score DESC) AS rank,
           row_number() OVER (ORDER BY score DESC, id) AS place
    FROM scores;
    CREATE INDEX ON results (id);
    CREATE INDEX ON results (place)"""


def load_once(sql: Connection, command: str, table: str, first_reads: list[float]) -> float:
    seconds = sql.seconds(command.format(table))
    if table == "tracked":
        first_reads.append(sql.seconds("SELECT approx_rank('tracked', 1)"))
    sql.run(f"TRUNCATE {table}")
    sql.run("SELECT approx_rank_count('tracked')")
    return seconds


def loading(sql: Connection, turns: int, name: str, command: str) -> list[Figure]:
    first_reads: list[float] = []
    tracked, untracked = take_turns(
        turns,
        *(
            partial(load_once, sql, command, table, first_reads)
            for table in ("tracked", "untracked")
        ),
    )
    until_ranked = [load + read for load, read in zip(tracked, first_reads)]
    return [
        time_ratio(
            f"Time of {name} until it commits, against untracked", tracked, untracked, at_most(1.25)
        ),
        time_ratio(
            f"Time of {name} with the rebuild, against untracked",
            until_ranked,
            untracked,
            at_most(1.25),
        ),
    ]


def building(sql: Connection, turns: int) -> list[Figure]:
    build, count = take_turns(
        3 * turns,
        partial(sql.seconds, "SELECT approx_rank_rebuild('scores')"),
        partial(sql.seconds, "SELECT count(*) FROM scores"),
    )
    return [time_ratio("Time of a build, against `count(*)`", build, count, at_most(3))]


def finalizing(sql: Connection, turns: int) -> list[Figure]:
    def make_results(command: str) -> float:
        seconds = sql.seconds(command)
        sql.run("DROP TABLE results")
        return seconds

    ours, by_hand = take_turns(
        turns,
        partial(make_results, "SELECT approx_rank_finalize('scores', 'results')"),
        partial(make_results, BY_HAND),
    )
    return [time_ratio("Time of finalize, against the same by hand", ours, by_hand, at_most(1.1))]


def run(context: Context) -> Result:
    turns = context.scale.turns
    with postgres(context) as server:
        sql, file = server.sql, server.directory / "scores.copy"
        tables.create(sql, "scores", context.scale.rows)
        sql.run(f"COPY scores TO '{file}'")
        for table in ("tracked", "untracked"):
            sql.run(f"CREATE TABLE {table} (LIKE scores INCLUDING ALL) WITH (fillfactor = 90)")
        tables.track(sql, "scores")
        tables.track(sql, "tracked")
        return Result(
            loading(sql, turns, "COPY", f"COPY {{}} FROM '{file}'")
            + loading(sql, turns, "INSERT", "INSERT INTO {} TABLE scores")
            + building(sql, turns)
            + finalizing(sql, turns)
        )
