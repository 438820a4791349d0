"""Ways to make score writes cheaper, beside ZINCRBY."""

from harness import tables
from harness.context import Context
from harness.figures import Figure, Result
from harness.postgres import postgres
from harness.race import Contender, race
from harness.redis import redis

BATCH = 100
CLIENTS = 4
GAIN = "@uniform:1:100"


def upsert(address: str, table: str, rows: int, batch: int) -> Contender:
    source = "VALUES ($1, $2)"
    if batch > 1:
        source = (
            "SELECT id, sum(gain) FROM unnest($1::bigint[], $2::integer[]) AS b (id, gain)"
            " GROUP BY id ORDER BY id"
        )
    query = (
        f"INSERT INTO {table} AS t {source}"
        " ON CONFLICT (id) DO UPDATE SET score = t.score + excluded.score"
    )
    return Contender(address, (query, tables.fresh_id(rows), GAIN), batch)


def run(context: Context) -> Result:
    rows = context.scale.rows
    with (
        postgres(context) as server,
        redis(context) as peer,
        redis(context, "durable-peer", durable=True) as durable_peer,
    ):
        tables.create(server.sql, "logged", rows)
        tables.twin(server.sql, "unlogged", "logged", unlogged=True)
        tables.track(server.sql, "logged")
        tables.track(server.sql, "unlogged")
        peer.copy(server.sql, "logged", rows)
        durable_peer.copy(server.sql, "logged", rows)

        durable = server.address_with("synchronous_commit=on")
        increment = ("ZINCRBY", "logged", GAIN, tables.fresh_id(rows))
        contenders: dict[str, Contender] = {}
        for batch, ours, theirs in (
            (1, "Upsert", f"{context.peer}'s ZINCRBY"),
            (BATCH, f"Upsert of {BATCH}", f"{context.peer}'s pipeline of {BATCH} ZINCRBY"),
        ):
            contenders |= {
                f"{ours}, flushed at commit": upsert(durable, "logged", rows, batch),
                f"{ours}, asynchronous commit": upsert(server.address, "logged", rows, batch),
                f"{ours}, unlogged table": upsert(server.address, "unlogged", rows, batch),
                f"{theirs}, `appendfsync always`": Contender(
                    durable_peer.address, increment, batch
                ),
                f"{theirs}, nothing on disk": Contender(peer.address, increment, batch),
            }
        cycles = max(context.scale.cycles // 3, 2)
        rates = race(
            context,
            *contenders.values(),
            clients=CLIENTS,
            cycles=cycles,
            slice_ms=50,
            vacuum=server,
        )
        return Result(
            [Figure(label, samples, " scores/s") for label, samples in zip(contenders, rates)]
        )
