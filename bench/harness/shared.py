"""A server, a peer and tables that several sections use, each made when first needed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from . import tables
from .context import Context
from .postgres import postgres
from .redis import redis

# Stops the servers; main() holds it for the whole run.
lifetime = ExitStack()


class Shared:
    def __init__(self, context: Context) -> None:
        self.server = lifetime.enter_context(postgres(context, "shared", tables.AMPLE_MEMORY))
        self.peer = lifetime.enter_context(redis(context, "shared-peer"))
        self._sizes: set[int] = set()

    def table(self, rows: int) -> str:
        """Names an untracked table of log-normal scores with no index on them."""
        name = f"scores{rows}"
        if rows not in self._sizes:
            tables.create(self.server.sql, name, rows)
            self._sizes.add(rows)
        tables.prewarm(self.server.sql, name)
        return name

    def sorted_set(self, rows: int) -> str:
        """Names the peer's copy of that table."""
        name = self.table(rows)
        if not self.peer.number(f"EXISTS {name}"):
            self.peer.copy(self.server.sql, name, rows)
        return name

    def tidy(self) -> None:
        """Removes a section's metrics, indexes and tables of its own."""
        sql, kept = self.server.sql, {f"scores{rows}" for rows in self._sizes}
        for [metric] in sql.run("SELECT metric FROM approx_rank_metrics"):
            sql.run(f"SELECT approx_rank_untrack('{metric}')")
        for [table] in sql.run("SELECT relname FROM pg_stat_user_tables"):
            if table in kept:
                sql.run(f"DROP INDEX IF EXISTS {table}_score_idx")
                sql.run(f"VACUUM {table}")
            elif not table.startswith("approx_rank"):
                sql.run(f"DROP TABLE {table}")


_running: list[Shared] = []


@contextmanager
def shared_servers(context: Context) -> Iterator[Shared]:
    """Lends them to a section.  If that fails, the next one gets new servers."""
    if not _running:
        _running.append(Shared(context))
        lifetime.callback(_running.clear)
    try:
        yield _running[0]
        _running[0].tidy()
    except BaseException:
        lifetime.close()
        raise
