"""Just enough of libpq to set tables up and to read results."""

import ctypes
import os
import time
from typing import Any

_lib = ctypes.CDLL(os.path.join(os.environ["BENCH_LIBDIR"], "libpq.so"))
_COMMAND_OK, _TUPLES_OK = 1, 2
_PATIENCE_SECONDS = 120


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, _lib))


_pointer, _text, _int = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
_connect = _bind("PQconnectdb", _pointer, _text)
_finish = _bind("PQfinish", None, _pointer)
_message = _bind("PQerrorMessage", _text, _pointer)
_execute = _bind("PQexec", _pointer, _pointer, _text)
_status = _bind("PQresultStatus", _int, _pointer)
_row_count = _bind("PQntuples", _int, _pointer)
_column_count = _bind("PQnfields", _int, _pointer)
_value = _bind("PQgetvalue", _text, _pointer, _int, _int)
_clear = _bind("PQclear", None, _pointer)


class SqlError(Exception):
    pass


class Connection:
    def __init__(self, address: str) -> None:
        self._handle = _connect(address.encode())

    def close(self) -> None:
        _finish(self._handle)
        self._handle = None

    def run(self, sql: str) -> list[list[str]]:
        """Gives the last statement's rows."""
        result = _execute(self._handle, sql.encode())
        try:
            if _status(result) not in (_COMMAND_OK, _TUPLES_OK):
                raise SqlError(f"{_message(self._handle).decode()}in: {sql[:500]}")
            columns = range(_column_count(result))
            return [
                [_value(result, row, column).decode() for column in columns]
                for row in range(_row_count(result))
            ]
        finally:
            _clear(result)

    def text(self, sql: str) -> str:
        return self.run(sql)[0][0]

    def number(self, sql: str) -> float:
        return float(self.text(sql))

    def seconds(self, sql: str) -> float:
        start = time.perf_counter()
        self.run(sql)
        return time.perf_counter() - start

    def wait_until(self, sql: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.run(sql) != [["t"]]:
            if time.monotonic() > deadline:
                raise SqlError(f"waited in vain for: {sql}")
            time.sleep(0.02)
