"""Rank error on generated scores and on files of real ones."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness import errors, tables
from harness.context import Context
from harness.figures import Result
from harness.postgres import postgres
from harness.tables import LOG_NORMAL, NORMAL

SHAPES = {
    "uniform": "random() * 1e7",
    "normal": f"1e6 + 1e5 * {NORMAL}",
    "log-normal": LOG_NORMAL,
    "power law": "100 / (1 - random()) ^ (1 / 1.16)",
    "crowded under a cap": f"1e6 - least(1e6, exp(7 + 2 * {NORMAL}))",
    "spikes at reward borders": f"""CASE WHEN random() < 0.3 THEN 1e4 * ceil(random() * 10)
        ELSE {LOG_NORMAL} END""",
    "all equal": "5000",
    "all 64 bits, with both ends": """CASE id % 2000 WHEN 0 THEN -9223372036854775808
        WHEN 1 THEN 9223372036854775807 ELSE ((random() - 0.5) * 1.8e19)::bigint END""",
}
LOWER_IS_BETTER = ("_seconds", "_error")


def read_files(directory: Path) -> dict[str, list[tuple[int, int]]]:
    files = {path.stem: list(_read_file(path)) for path in sorted(directory.glob("*.tsv"))}
    if not files or not all(files.values()):
        raise ValueError(f"{directory} has no .tsv file, or an empty one")
    return files


def _read_file(path: Path) -> Iterator[tuple[int, int]]:
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        fields = re.fullmatch(r"(-?\d{1,18})\t([1-9]\d{0,8})", line)
        if not fields:
            raise ValueError(f"{path}, line {number}: expected a score, a tab and a count")
        yield int(fields[1]), int(fields[2])


def cases(context: Context) -> Iterator[tuple[str, str, bool]]:
    """A name, a query for the scores, and whether lower is better."""
    for name, shape in SHAPES.items():
        rows = f"FROM generate_series(1, {context.scale.rows}) id"
        yield name, f"SELECT ({shape})::bigint {rows}", False
    for name, counts in context.data.items():
        rows = f"FROM (VALUES {', '.join(map(str, counts))}) v (score, n), generate_series(1, n)"
        ascending = name.endswith(LOWER_IS_BETTER)
        yield name, f"SELECT score::bigint {rows}", ascending
        if ascending:
            yield f"{name} ÷ 1000", f"SELECT score / 1000::float8 {rows}", True


def run(context: Context) -> Result:
    result = Result([])
    with postgres(context) as server:
        sql = server.sql
        for name, query, ascending in cases(context):
            sql.run("SELECT setseed(0.5)")
            sql.run(
                "CREATE TABLE scores (id, score)"
                f" AS SELECT row_number() OVER (), * FROM ({query}) q"
            )
            tables.track(sql, "scores", f"ascending => {ascending}")
            found = errors.measure(sql, "scores", "scores", ascending)
            sql.run("DROP TABLE scores")
            result.figures += found.figures(name)
            result.curves[name] = {"mean": found.mean_curve, "worst": found.worst_curve}
    return result
