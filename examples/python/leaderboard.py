"""Usage: leaderboard.py WEEK (submit PLAYER POINTS | rank PLAYER | page N | around PLAYER | end)"""

import sys
from typing import Any

import psycopg

METRIC = "weekly"

Rows = list[tuple[Any, ...]]


class Leaderboard:
    """One week's board."""

    def __init__(self, connection: psycopg.Connection[Any], week: int) -> None:
        self.connection = connection
        self.week = week

    def query(self, sql: str, *parameters: object) -> Rows:
        return self.connection.execute(sql, parameters).fetchall()

    def submit(self, player: str, points: int) -> Rows:
        """Keep the player's best score, and return the rank of this one."""
        self.connection.execute(
            """INSERT INTO scores (week, player, points) VALUES (%s, %s, %s)
               ON CONFLICT (week, player) DO UPDATE SET points = excluded.points
               WHERE scores.points < excluded.points""",
            (self.week, player, points),
        )
        return self.query("SELECT approx_rank(%s, %s, %s)", METRIC, points, self.week)

    def rank(self, player: str) -> Rows:
        sql = "SELECT approx_rank_of(%s, %s, %s), approx_rank_count(%s, %s)"
        return self.query(sql, METRIC, player, self.week, METRIC, self.week)

    def page(self, number: int, size: int = 10) -> Rows:
        sql = "SELECT place, rank, id, score FROM approx_rank_page(%s, %s, %s, %s)"
        return self.query(sql, METRIC, size, (number - 1) * size + 1, self.week)

    def around(self, player: str, size: int = 5) -> Rows:
        sql = "SELECT place, rank, id, score FROM approx_rank_page_around(%s, %s, %s, %s)"
        return self.query(sql, METRIC, player, size, self.week)

    def end(self) -> Rows:
        sql = """SELECT approx_rank_finalize(%s, 'results', board => %s,
                                             wait => true, append => true)"""
        return self.query(sql, METRIC, self.week)


def run(board: Leaderboard, command: list[str]) -> Rows:
    match command:
        case ["submit", player, points]:
            return board.submit(player, int(points))
        case ["rank", player]:
            return board.rank(player)
        case ["page", number]:
            return board.page(int(number))
        case ["around", player]:
            return board.around(player)
        case ["end"]:
            return board.end()
    sys.exit(__doc__)


def main() -> None:
    if len(sys.argv) < 3 or not sys.argv[1].isdecimal():
        sys.exit(__doc__)
    # PgBouncer before 1.21 cannot follow prepared statements in transaction mode.
    with psycopg.connect(autocommit=True, prepare_threshold=None) as connection:
        for row in run(Leaderboard(connection, int(sys.argv[1])), sys.argv[2:]):
            print(*row)


if __name__ == "__main__":
    main()
