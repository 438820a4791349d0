"""Private PostgreSQL servers."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .context import Context
from .libpq import Connection

# No parallel query or JIT, so that scans compare serially.  No autovacuum or
# timed checkpoint, which would fall on whichever contender is running.
SETTINGS = """
shared_preload_libraries = 'approx_rank'
listen_addresses = ''
shared_buffers = 3GB
work_mem = 256MB
max_wal_size = 16GB
checkpoint_timeout = 1h
autovacuum = off
max_parallel_workers_per_gather = 0
jit = off
synchronous_commit = off
client_min_messages = warning
"""

# For sections that load gigabytes and only read them.
FAST_LOADING = """
wal_level = minimal
max_wal_senders = 0
fsync = off
"""

# Only the names of sockets in the private directory; nothing listens on TCP.
_ports = itertools.count(5432)


class Postgres:
    def __init__(self, context: Context, directory: Path, port: int) -> None:
        self._context = context
        self.log = directory / "server.log"
        self.directory = directory
        self.address = f"host={directory.parent} port={port} dbname=postgres user=postgres"
        self._start()

    def _start(self) -> None:
        _tool(self._context, "pg_ctl", "start", "-D", self.directory, "-l", self.log)
        self.sql = Connection(self.address)

    def stop(self, mode: str) -> None:
        self.sql.close()
        _tool(self._context, "pg_ctl", "stop", "-D", self.directory, "-m", mode)

    def restart(self, crash: bool = False) -> None:
        """Afterwards "sql" is a new connection."""
        self.stop("immediate" if crash else "fast")
        self._start()

    def address_with(self, setting: str) -> str:
        return f"{self.address} options=-c{setting}"

    def background_seconds(self) -> float:
        """CPU time of the extension's workers, and of every process that ended."""
        postmaster = (self.directory / "postmaster.pid").read_text().split()[0]
        ticks = sum(map(int, _process_status(Path("/proc", postmaster))[13:15]))
        for process in Path("/proc").glob("[0-9]*"):
            try:
                status = _process_status(process)
                if (
                    status[1] == postmaster
                    and b"approx_rank " in (process / "cmdline").read_bytes()
                ):
                    ticks += sum(map(int, status[11:13]))
            except OSError:
                continue  # it has just ended
        return ticks / os.sysconf("SC_CLK_TCK")


def _process_status(process: Path) -> list[str]:
    """The fields of proc(5)'s stat file that follow the name."""
    return (process / "stat").read_text().rpartition(")")[2].split()


def _tool(context: Context, name: str, *arguments: str | Path) -> None:
    owner = context.work.stat()
    subprocess.run(
        [context.bindir / name, *arguments],
        check=True,
        cwd=context.work,
        stdout=subprocess.DEVNULL,
        user=owner.st_uid,
    )


@contextmanager
def postgres(
    context: Context, name: str = "main", settings: str = "", primary: Postgres | None = None
) -> Iterator[Postgres]:
    """A new server with the extension, or a standby of the primary."""
    directory, port = context.work / name, next(_ports)
    if primary:
        _tool(context, "pg_basebackup", "-d", primary.address, "-D", directory, "-RN", "-cfast")
    else:
        _tool(context, "initdb", "-N", "-Atrust", "-Upostgres", "-EUTF8", "--no-locale", directory)
    with (directory / "postgresql.conf").open("a") as file:
        file.write(f"{SETTINGS}{settings}\nport = {port}\n")
        file.write(f"unix_socket_directories = '{context.work}'\n")
    server = Postgres(context, directory, port)
    try:
        if not primary:
            server.sql.run("CREATE EXTENSION approx_rank; CREATE EXTENSION pg_prewarm")
        yield server
    finally:
        server.stop("immediate")
        shutil.rmtree(directory)
