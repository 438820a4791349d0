"""A standby that follows the log: its reads, what logging and replay cost, and promotion."""

import statistics
import time
from functools import partial

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, at_most, rate_ratio, time_ratio
from harness.postgres import Postgres, postgres
from harness.race import Contender, meanwhile, one_update, race, statement, take_turns

from .servers import freshness

SETTINGS = f"shared_buffers = 1GB\n{tables.AMPLE_MEMORY}\n"
LOGGING = f"{SETTINGS}approx_rank.log_changes = on\nhot_standby_feedback = on\n"
NOT_LOGGING = f"{SETTINGS}approx_rank.log_changes = off\n"
NO_LIBRARY = f"{LOGGING}shared_preload_libraries = ''\n"
COMMITS = 100_000  # at most, in a round of replay


def flush(primary: Postgres) -> str:
    """Returns the end of the WAL, which the standbys can then have."""
    primary.sql.run("BEGIN; SET LOCAL synchronous_commit = local; CREATE TABLE flushed (); COMMIT")
    position = primary.sql.text("SELECT pg_current_wal_flush_lsn()")
    primary.sql.run("DROP TABLE flushed")
    return position


def catch_up(primary: Postgres, standby: Postgres) -> None:
    standby.sql.wait_until(f"SELECT pg_last_wal_replay_lsn() >= '{flush(primary)}'")
    standby.sql.wait_until(
        "SELECT bool_and(follows_log AND state = 'ready')"
        " FROM approx_rank_status JOIN approx_rank_metrics USING (metric)"
    )


def reads(context: Context, primary: Postgres, standby: Postgres) -> list[Figure]:
    rows = context.scale.rows
    requests = {
        "A rank": ("SELECT approx_rank('scores', $1::bigint)", tables.FRESH_SCORE),
        "A rank by id": ("SELECT approx_rank_of('scores', $1::bigint)", tables.fresh_id(rows)),
        "A place": ("SELECT approx_rank_place('scores', $1::bigint)", tables.fresh_id(rows)),
        "A page": ("SELECT * FROM approx_rank_page('scores', 100, $1)", f"@uniform:1:{rows - 100}"),
    }

    def compare(when: str, target: float) -> list[Figure]:
        figures = []
        for name, words in requests.items():
            ours, theirs = race(context, statement(standby, *words), statement(primary, *words))
            label = f"{name} on a standby, {when}, against the primary"
            figures.append(rate_ratio(label, ours, theirs, at_least(target)))
        return figures

    quiet = compare("quiet", 0.95)
    with meanwhile(context, one_update(primary, "scores", rows)):
        return quiet + compare("beside a flat-out writer", 0.8)


def commit_scores(server: Postgres, commits: int, rows: int) -> None:
    server.sql.run(
        f"""
        DO $$ BEGIN FOR i IN 1 .. {commits} LOOP
            UPDATE scores SET score = {tables.LOG_NORMAL} WHERE id = i * 7919::bigint % {rows} + 1;
            COMMIT;
        END LOOP; END $$"""
    )


def logging_costs(context: Context, logging: Postgres, plain: Postgres) -> list[Figure]:
    rows, commits = context.scale.rows, context.scale.small // 5

    def bytes_a_commit(server: Postgres) -> float:
        start = server.sql.text("SELECT pg_current_wal_insert_lsn()")
        commit_scores(server, commits, rows)
        return server.sql.number(f"SELECT pg_current_wal_insert_lsn() - '{start}'") / commits

    def update(server: Postgres) -> Contender:
        return one_update(server, "scores", rows)

    more, less = take_turns(
        context.scale.rounds, partial(bytes_a_commit, logging), partial(bytes_a_commit, plain)
    )
    ours, theirs = race(context, update(logging), update(plain))
    return [
        Figure(
            "WAL that logging adds to a commit of one score",
            [one - other for one, other in zip(more, less)],
            " bytes",
            at_most(64),
            f"to {statistics.median(less):.0f} bytes",
        ),
        rate_ratio("UPDATE with logging, against without", ours, theirs, at_least(0.96)),
    ]


def replay(context: Context, primary: Postgres, follower: Postgres, bare: Postgres) -> Figure:
    """Both standbys receive the same commits while paused, and replay them in turn."""
    commits = min(COMMITS, context.scale.rows)
    rates: dict[Postgres, list[float]] = {follower: [], bare: []}
    order = [follower, bare]
    for _ in range(context.scale.rounds):
        for standby in order:
            standby.sql.run("SELECT pg_wal_replay_pause()")
        commit_scores(primary, commits, context.scale.rows)
        end = flush(primary)
        for standby in order:
            standby.sql.wait_until(f"SELECT pg_last_wal_receive_lsn() >= '{end}'")
        for standby in order:
            start = time.perf_counter()
            standby.sql.run("SELECT pg_wal_replay_resume()")
            while standby.sql.text(f"SELECT pg_last_wal_replay_lsn() >= '{end}'") != "t":
                time.sleep(0.002)
            rates[standby].append(commits / (time.perf_counter() - start))
            if standby is follower:
                catch_up(primary, follower)
        order.reverse()
    label = "Replay of commits on a standby that follows, against one without the library"
    return rate_ratio(label, rates[follower], rates[bare], at_least(0.9))


def promotion(context: Context, primary: Postgres) -> Figure:
    rows = context.scale.large
    tables.create(primary.sql, "large", rows)
    tables.track(primary.sql, "large", "exact => true")
    first_reads, counts = [], []
    for _ in range(min(context.scale.turns, 3)):
        with postgres(context, "heir", LOGGING, primary=primary) as heir:
            primary.sql.run("UPDATE large SET score = score + 1 WHERE id <= 1000")
            catch_up(primary, heir)
            heir.sql.run("SELECT count(*) FROM large; SELECT pg_promote()")
            first_reads.append(
                heir.sql.seconds(f"SELECT approx_rank('large', {tables.MEDIAN_SCORE})")
            )
            counts.append(heir.sql.seconds("SELECT count(*) FROM large"))
    label = f"Time of the first read of {rows:,} exact entries after promotion, against `count(*)`"
    return time_ratio(label, first_reads, counts, at_most(0.05))


def create_scores(context: Context, server: Postgres) -> None:
    tables.create(server.sql, "scores", context.scale.rows)
    tables.index_scores(server.sql, "scores", "score DESC, id")
    tables.track(server.sql, "scores")


def run(context: Context) -> Result:
    with postgres(context, "primary", LOGGING) as primary:
        create_scores(context, primary)
        with postgres(context, "plain", NOT_LOGGING) as plain:
            create_scores(context, plain)
            figures = logging_costs(context, primary, plain)
        primary.sql.run("VACUUM scores")
        with postgres(context, "standby", LOGGING, primary=primary) as standby:
            catch_up(primary, standby)
            tables.prewarm(standby.sql, "scores")
            figures += reads(context, primary, standby)
            with postgres(context, "bare", NO_LIBRARY, primary) as bare:
                tables.prewarm(bare.sql, "scores")
                figures.append(replay(context, primary, standby, bare))
            figures += freshness(context, primary, {"a standby": standby.sql})
        return Result([*figures, promotion(context, primary)])
