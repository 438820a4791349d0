"""Live ranks against SQL's rank(), over every entry."""

from dataclasses import dataclass

from .figures import Figure, Points, at_most
from .libpq import Connection

MEAN_TARGET = at_most(0.05)
WORST_TARGET = at_most(1)
_BANDS_A_DECADE = 6


@dataclass
class Errors:
    """In percent of the true rank.  The curves go along the board."""

    entries: int
    mean: float
    worst: float
    mean_curve: Points
    worst_curve: Points

    def figures(self, label: str) -> list[Figure]:
        return [
            Figure(
                f"{label}: mean error", [self.mean], "%", MEAN_TARGET, f"{self.entries:,} entries"
            ),
            Figure(f"{label}: worst error", [self.worst], "%", WORST_TARGET),
        ]


def measure(sql: Connection, metric: str, table: str, ascending: bool = False) -> Errors:
    # The condition reads the board before the sort, so that a refit during
    # the sort cannot improve the result.
    rows = sql.run(
        f"""
        WITH ranked AS (
          SELECT rank() OVER (ORDER BY score {"" if ascending else "DESC"}) AS exact,
                 approx_rank('{metric}', score) AS live
          FROM {table} WHERE (SELECT approx_rank_count('{metric}')) > 0
        )
        SELECT min(exact), count(*), avg(error), max(error)
        FROM ranked, LATERAL (SELECT 100 * abs(live - exact)::float8 / exact) AS e (error)
        GROUP BY floor(log(exact::float8) * {_BANDS_A_DECADE}) ORDER BY 1"""
    )
    ranks, counts, means, worsts = ([float(cell) for cell in column] for column in zip(*rows))
    ranks.append(sum(counts))  # the last band reaches the last entry
    return Errors(
        entries=int(sum(counts)),
        mean=sum(count * mean for count, mean in zip(counts, means)) / sum(counts),
        worst=max(worsts),
        mean_curve=list(zip(ranks, means + means[-1:])),
        worst_curve=list(zip(ranks, worsts + worsts[-1:])),
    )
