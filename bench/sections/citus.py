"""A table in 32 shards on Citus: ranks, places, pages, writes and delay.  Needs Citus."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result, at_least, rate_ratio
from harness.postgres import Postgres, postgres
from harness.race import meanwhile, one_rank, one_update, race, statement

from .servers import LEADER, delay_figures, delays

SETTINGS = """
shared_preload_libraries = 'citus, approx_rank'
shared_buffers = 1GB
max_prepared_transactions = 100
max_worker_processes = 16
citus.shard_count = 32
"""
BOARDS = 1000
STEADY_RATE = 1_000

# A slice must hold several of the slowest requests.
LONG_SLICE_MS = 400


@contextmanager
def cluster(context: Context) -> Iterator[list[Postgres]]:
    """A coordinator and two workers."""
    settings = f"{SETTINGS}citus.local_hostname = '{context.work}'\n"
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(postgres(context, name, settings))
            for name in ("coordinator", "first", "second")
        ]
        for node in nodes:
            node.sql.run("CREATE EXTENSION citus")
        for node in nodes:
            join = "citus_set_coordinator_host" if node is nodes[0] else "citus_add_node"
            nodes[0].sql.run(f"SELECT {join}('{context.work}', {node.sql.text('SHOW port')})")
        yield nodes


def create(coordinator: Postgres, table: str, rows: int, column: str, key: str, index: str) -> None:
    """The same arguments give the same scores."""
    coordinator.sql.run(
        f"CREATE TABLE {table} (id bigint, board bigint, score bigint) WITH (fillfactor = 90)"
    )
    for command in (
        f"SELECT create_distributed_table('{table}', '{column}'), setseed(0.5)",
        f"INSERT INTO {table} SELECT id, id % {BOARDS}, {tables.LOG_NORMAL}"
        f" FROM generate_series(1, {rows}) AS id",
        f"ALTER TABLE {table} ADD PRIMARY KEY ({key})",
        f"CREATE INDEX ON {table} ({index})",
        f"VACUUM ANALYZE {table}",
    ):
        coordinator.sql.run(command)


def ranks(context: Context, nodes: list[Postgres]) -> list[Figure]:
    figures = []
    for name, node in zip(("the coordinator", "a worker"), nodes):
        floor = statement(node, "SELECT abs($1::bigint)", tables.FRESH_SCORE)
        ours, theirs = race(context, one_rank(node, "scores"), floor)
        label = f"One rank on {name} of Citus, against `abs($1)`"
        figures.append(rate_ratio(label, ours, theirs, at_least(0.85)))
    return figures


def places(context: Context, coordinator: Postgres, rows: int) -> list[Figure]:
    some_place = f"@uniform:1:{rows - 100}"
    place, count, page, offset = race(
        context,
        statement(
            coordinator, "SELECT approx_rank_place('scores', $1::bigint)", tables.fresh_id(rows)
        ),
        statement(
            coordinator, "SELECT 1 + count(*) FROM scores WHERE score > $1", tables.FRESH_SCORE
        ),
        statement(coordinator, "SELECT * FROM approx_rank_page('scores', 100, $1)", some_place),
        statement(
            coordinator,
            "SELECT id, score FROM scores ORDER BY score DESC, id LIMIT 100 OFFSET $1",
            some_place,
        ),
        cycles=2,
        slice_ms=LONG_SLICE_MS,
    )
    return [
        rate_ratio("An exact place on Citus, against `count(*)`", place, count, at_least(30)),
        rate_ratio("A page of 100 on Citus, against `OFFSET`", page, offset, at_least(100)),
    ]


def place_by_board(context: Context, coordinator: Postgres, rows: int) -> Figure:
    create(coordinator, "boards", rows, "board", "board, id", "board, score DESC, id")
    tables.track(coordinator.sql, "boards", "board_column => 'board'")

    # Player n * BOARDS + b is on board b.
    words = (f"@uniform:1:{rows // BOARDS - 1}", f"@uniform:0:{BOARDS - 1}")
    player = f"$1::bigint * {BOARDS} + $2::bigint"
    ours, theirs = race(
        context,
        statement(coordinator, f"SELECT approx_rank_place('boards', {player}, $2::bigint)", *words),
        statement(
            coordinator, f"SELECT score FROM boards WHERE board = $2 AND id = {player}", *words
        ),
    )
    label = "A place on a table distributed by board, against a look-up of one row"
    return rate_ratio(label, ours, theirs, at_least(0.5))


def updates(context: Context, coordinator: Postgres, rows: int) -> Figure:
    create(coordinator, "untracked", rows, "id", "id", "score DESC, id")
    ours, theirs = race(
        context, one_update(coordinator, "scores", rows), one_update(coordinator, "untracked", rows)
    )
    return rate_ratio("UPDATE on Citus, against untracked", ours, theirs, at_least(0.9))


def new_leaders(context: Context, nodes: list[Postgres], rows: int) -> list[Figure]:
    readers = dict(zip(("the coordinator", "one worker", "the other"), (n.sql for n in nodes)))
    with meanwhile(context, one_update(nodes[0], "scores", rows), STEADY_RATE):
        found = delays(
            context,
            nodes[0].sql,
            f"INSERT INTO scores VALUES ({LEADER} + {{n}}, 0, {LEADER} + {{n}})",
            readers,
            f"SELECT score - {LEADER} FROM approx_rank_top('scores', 1)",
        )
    return delay_figures("Delay of a new leader on Citus, on {}, 99th percentile", found, 0.99, 250)


def has_citus(context: Context) -> bool:
    with postgres(context, "probe", "shared_buffers = 16MB") as server:
        return bool(server.sql.run("SELECT name FROM pg_available_extensions WHERE name = 'citus'"))


def run(context: Context) -> Result:
    if not has_citus(context):
        print(" skipped: install Citus, or name its source in CITUS_SOURCE", end="")
        return Result([])
    rows = 2 * context.scale.rows
    with cluster(context) as nodes:
        coordinator = nodes[0]
        create(coordinator, "scores", rows, "id", "id", "score DESC, id")
        tables.track(coordinator.sql, "scores")
        return Result(
            [
                *ranks(context, nodes),
                *places(context, coordinator, rows),
                place_by_board(context, coordinator, rows),
                updates(context, coordinator, rows),
                *new_leaders(context, nodes, rows),
            ]
        )
