"""A private Redis or Valkey server."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .context import Context
from .libpq import Connection

_MEMBERS_A_COMMAND = 2000  # an inline command may have 64 kB


class Redis:
    def __init__(self, address: str, connection: socket.socket) -> None:
        self.address = address
        self._stream = connection.makefile("rwb")

    def number(self, command: str) -> int:
        """Runs a command whose reply is an integer."""
        self._stream.write(f"{command}\r\n".encode())
        self._stream.flush()
        reply = self._stream.readline().decode()
        if not reply.startswith(":"):
            raise RuntimeError(f"the peer said {reply!r} to {command[:80]}")
        return int(reply[1:])

    def copy(
        self,
        sql: Connection,
        table: str,
        rows: int,
        command: str = "ZADD",
        pair: str = "score || ' ' || id",
    ) -> None:
        """Makes a sorted set with the table's name, ids and scores; or a hash of other pairs."""
        added = 0
        for first in range(1, rows + 1, _MEMBERS_A_COMMAND):
            members = sql.text(
                f"SELECT string_agg({pair}, ' ') FROM {table}"
                f" WHERE id >= {first} AND id < {first + _MEMBERS_A_COMMAND}"
            )
            added += self.number(f"{command} {table} {members}")
        if added != rows:
            raise RuntimeError(f"the peer's copy of {table} differs from the table")


@contextmanager
def redis(context: Context, name: str = "peer", durable: bool = False) -> Iterator[Redis]:
    """Keeps nothing on disk or, if durable, flushes each write before replying."""
    directory = context.work / name
    directory.mkdir(exist_ok=True)
    address = str(directory / "socket")
    command = [str(context.redis), "--port", "0", "--unixsocket", address, "--save", ""]
    if durable:
        command += ["--appendonly", "yes", "--appendfsync", "always"]
        command += ["--auto-aof-rewrite-percentage", "0"]
    with (
        subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL) as process,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        try:
            while connection.connect_ex(address) != 0:
                if process.poll() is not None:
                    raise RuntimeError(f"{context.redis} did not start")
                time.sleep(0.02)
            yield Redis(address, connection)
        finally:
            process.kill()
