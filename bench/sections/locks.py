"""How one metric's locks are used, and what that allows on many cores, as a model.

A build made for it logs, as each process ends, how often it took each lock and
how long it held it.  Ten connections each read once after every commit, so
every read finds the board changed, as it would among many cores.

The model adds up the time for which a commit and its ten reads keep one lock
from everybody else: all exclusive holds; one average shared hold before each
of those, since shared holds overlap only each other; and an assumed cost for
passing the lock's cache line between cores at every acquisition.  The busier
lock sets the ceiling.
"""

import random
import re
import subprocess
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_most, duration
from harness.libpq import Connection
from harness.postgres import Postgres, postgres

READS_A_COMMIT = 10
COMMITS_A_CYCLE = 1000
QUIET_READS = 1000
HANDOVER_SECONDS = 50e-9
LOCKS = ("queue", "boards")

# Each kind of read has a table and a metric of its own: its options, and its call.
READS = {
    "one rank": ("", "approx_rank('{metric}', {score})"),
    "a rank by id": ("", "approx_rank_of('{metric}', {id})"),
    "a page": ("", "approx_rank_page('{metric}', 50, {id})"),
    "one rank, exact": ("exact => true", "approx_rank('{metric}', {score})"),
    "a page, exact": ("exact => true", "approx_rank_page('{metric}', 50, {id})"),
}

LINE = re.compile(
    r"^\[(.*)\] LOG: +approx_rank lock stats:"
    r" lock=(\w+) mode=(\w+) count=(\d+) nanoseconds=(\d+)",
    re.MULTILINE,
)


@dataclass
class Use:
    count: float = 0
    seconds: float = 0


Uses = dict[tuple[str, str], Use]  # by lock and mode


def parse_log(log: str) -> dict[str, Uses]:
    """Totals by application name.  Background workers have none."""
    found: dict[str, Uses] = defaultdict(lambda: defaultdict(Use))
    for name, lock, mode, count, nanoseconds in LINE.findall(log):
        use = found[name][lock, mode]
        use.count += int(count)
        use.seconds += int(nanoseconds) / 1e9
    return found


def total(keys: list[tuple[str, str]], *parties: Uses) -> Use:
    uses = [party[key] for party in parties for key in keys]
    return Use(sum(use.count for use in uses), sum(use.seconds for use in uses))


def in_mode(mode: str, *parties: Uses) -> Use:
    return total([(lock, mode) for lock in LOCKS], *parties)


def serial_seconds(lock: str, *parties: Uses) -> float:
    """The model's time for one lock; see the head of this file."""
    exclusive, shared = (total([(lock, mode)], *parties) for mode in ("exclusive", "shared"))
    draining = shared.seconds * min(1, exclusive.count / max(shared.count, 1))
    return exclusive.seconds + draining + (exclusive.count + shared.count) * HANDOVER_SECONDS


def connect(server: Postgres, name: str) -> Connection:
    return Connection(f"{server.address} application_name={name}")


def exercise(server: Postgres, metric: str, call: str, rows: int, commits: int) -> None:
    """A connection's first read may differ, so "once" is the baseline of "quiet"."""
    draw = random.Random(1)

    def read(sql: Connection) -> None:
        score, row = tables.draw_score(draw), draw.randint(1, rows)
        sql.run("SELECT * FROM " + call.format(metric=metric, score=score, id=row))

    for name, reads in (("setup", 1), ("once", 1), ("quiet", 1 + QUIET_READS)):
        with closing(connect(server, name)) as sql:
            for _ in range(reads):
                read(sql)

    writer = connect(server, "writer")
    readers = [connect(server, "reader") for _ in range(READS_A_COMMIT)]
    for _ in range(commits):
        score, row = tables.draw_score(draw), draw.randint(1, rows)
        writer.run(f"UPDATE {metric} SET score = {score} WHERE id = {row}")
        for reader in readers:
            read(reader)
    for sql in (writer, *readers):
        sql.close()


def acquisitions(uses: dict[str, Uses], commits: int) -> list[Figure]:
    """What background workers do counts for the commits."""
    found = []
    for what, parties, count in (
        ("read", [uses["reader"]], commits * READS_A_COMMIT),
        ("commit", [uses["writer"], uses[""]], commits),
    ):
        for mode in ("exclusive", "shared"):
            use = in_mode(mode, *parties)
            label = f"{mode.capitalize()} acquisitions for each {what}"
            held = f"held for {duration(use.seconds / count)} a {what}"
            found.append(Figure(label, [use.count / count], "", note=held))

    quiet, once = (in_mode("exclusive", uses[name]).count for name in ("quiet", "once"))
    label = f"Exclusive acquisitions in {QUIET_READS:,} reads with nothing to apply"
    return [*found, Figure(label, [max(quiet - once, 0)], "", at_most(0))]


def ceiling(kind: str, uses: dict[str, Uses], commits: int) -> Figure:
    parties = uses["reader"], uses["writer"], uses[""]
    seconds, lock = max((serial_seconds(lock, *parties), lock) for lock in LOCKS)
    note = f"beside {commits / seconds:,.0f} commits/s; set by the {lock} lock"
    label = f"Ceiling of reads by a model: {kind}"
    return Figure(label, [READS_A_COMMIT * commits / seconds], "/s", note=note)


def run(context: Context) -> Result:
    installer = Path(__file__).resolve().parent.parent / "install-lock-stats"
    bindir = subprocess.check_output([installer, context.work / "locks"], text=True).strip()
    rows, commits = context.scale.rows, COMMITS_A_CYCLE * context.scale.cycles
    figures: list[Figure] = []
    with postgres(
        replace(context, bindir=Path(bindir)), settings="log_line_prefix = '[%a] '"
    ) as server:
        for number, (kind, (options, call)) in enumerate(READS.items()):
            metric, logged = f"scores{number}", len(server.log.read_text())
            server.sql.run("SET application_name = setup")
            tables.create(server.sql, metric, rows)
            if "page" in call and not options:
                tables.index_scores(server.sql, metric, "score DESC, id")
            tables.track(server.sql, metric, options)
            exercise(server, metric, call, rows, commits)
            server.sql.run(f"DROP TABLE {metric}")
            server.restart()  # ends every process, so that each logs
            uses = parse_log(server.log.read_text()[logged:])
            if not uses["writer"]:
                raise RuntimeError("the server logged no lock statistics")
            if number == 0:
                figures += acquisitions(uses, commits)
            figures.append(ceiling(kind, uses, commits))
    return Result(figures)
