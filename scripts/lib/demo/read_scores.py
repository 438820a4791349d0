"""Reads a user's file of scores for the demo.

Usage: read_scores.py FILE OUTPUT SCORE_COLUMN COUNT_COLUMN DECIMAL

The last three are the demo's options, or empty. Writes "score TAB players" lines to OUTPUT for
COPY, prints the SQL type that holds the scores, and tells on stderr how the file was understood.
"""

import csv
import io
import json
import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import List, NamedTuple, Optional, Tuple

MAX_PLAYERS = 100_000_000
MAX_TITLE_ROWS = 30

# Words in a header. A score's column is sought by the first set, and only then by the second.
SCORE_WORDS = (
    {"score", "scores", "highscore", "points", "pts"},
    {"rating", "elo", "mmr", "xp", "pp", "time", "seconds", "duration", "result", "value"},
)
PLAYER_WORDS = {"player", "name", "user", "username", "nickname", "id", "uid"}
LABEL_WORDS = {"id", "uid", "rank", "place", "position", "pos", "index", "date", "at"}
COUNT_NAME = re.compile(
    r"((number|no|num|n|count) )?(of )?(players|entries|users)"
    r"|((player|entry|user|score|row) )?count|cnt|n|freq|frequency"
)
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
SUMMARY = re.compile(r"(grand |sub)?totals?|sum|average|mean")


def number_pattern(mark: str, separator: str) -> "re.Pattern[str]":
    grouped = rf"[1-9]\d{{0,2}}(?:[{separator} '’\u00a0\u202f]\d{{3}})+"
    return re.compile(
        rf"([-+]?)(?=[{mark}]?\d)({grouped}|\d*)(?:[{mark}](\d*))?([eE][-+]?\d{{1,3}})?", re.ASCII
    )


NUMBER = {"point": number_pattern(".", ","), "comma": number_pattern(",", ".")}


class Row(NamedTuple):
    line: int
    cells: List[str]  # without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Table(NamedTuple):
    delimiter: str
    header: Optional[Row]
    rows: List[Row]


class BadFile(Exception):
    def __init__(self, row: Optional[Row], problem: str) -> None:
        super().__init__(f", line {row.line}: {problem}" if row else f": {problem}")


def tell(message: str) -> None:
    print(f"demo: {message}", file=sys.stderr)


def quoted(text: str) -> str:
    shown = "".join(c if c.isprintable() else "?" for c in text[:40])
    return f'"{shown}..."' if len(text) > 40 else f'"{shown}"'


def words(name: str) -> List[str]:
    """Splits "highScore", "high_score" and "High score" alike."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def parse_number(text: str, decimal: str) -> Optional[Decimal]:
    match = NUMBER[decimal].fullmatch(text.replace("\u2212", "-"))
    if not match:
        return None
    sign, whole, fraction, exponent = match.groups("")
    digits = re.sub(r"\D", "", whole)
    return Decimal(f"{sign}0{digits}.{fraction.rstrip('0')}{exponent}")


def is_number(text: str) -> bool:
    return any(parse_number(text, decimal) is not None for decimal in NUMBER)


def has_number(row: Row) -> bool:
    return any(map(is_number, row.cells))


def split_rows(text: str, delimiter: str) -> List[Row]:
    """Returns the rows that are neither empty nor comments."""
    rows: List[Row] = []
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for record in reader:
        row = Row(line, [cell.strip() for cell in record])
        line = reader.line_num + 1
        while row.cells and not row.cells[-1]:
            row.cells.pop()
        if not row.cells or (len(row.cells) == 1 and COMMENT.match(row.cells[0])):
            continue
        if row.cells[0].startswith("# of "):
            row.cells[0] = row.cells[0][2:]
        if any("\n" in cell and delimiter in cell for cell in row.cells) and rows:
            raise BadFile(row, "a quotation mark opens a cell that swallows the next line")
        if not row.cells[0].startswith("# "):
            rows.append(row)
    return rows


def find_delimiter(text: str) -> str:
    """Returns the first delimiter that splits most of the lines that have digits, or else a tab."""
    lines = [line for line in text.splitlines()[:1000] if re.search(r"^(?!# ).*\d", line)]
    for delimiter in "\t;,":
        splitting = [
            len(next(csv.reader([line.rstrip("\t ")], delimiter=delimiter))) > 1 for line in lines
        ]
        if splitting and (2 * sum(splitting) > len(splitting) or splitting[-1]):
            return delimiter
    return "\t"


def score_columns(header: Row, wanted: str) -> List[int]:
    """Returns the columns whose names say that they hold the score."""
    if wanted and not wanted.isdecimal():
        return [i for i, name in enumerate(header.cells) if name.lower() == wanted.lower()]
    names = [set(words(name)) for name in header.cells]
    others = LABEL_WORDS | {"count"}
    for known in SCORE_WORDS:
        found = [i for i, name in enumerate(names) if name & known and not name & others]
        if found:
            return found
    return []


def read_table(text: str, wanted: str, decimal: str) -> Table:
    """Finds the delimiter, the header and the rows below it. What is above them is a title."""
    delimiter = find_delimiter(text)
    rows = split_rows(text, delimiter)
    first = next((i for i, row in enumerate(rows) if has_number(row)), None)
    if first is None:
        raise BadFile(None, "no players are in it, for no cell holds a plain number")
    width = Counter(len(row.cells) for row in rows[first:]).most_common(1)[0][0]

    above = rows[first - 1].cells if first > 0 else []
    if delimiter == "," and len(above) == 1 and width == 2:
        if decimal or above[0].lower() in SCORE_WORDS[0] | SCORE_WORDS[1]:
            delimiter, width = "\t", 1  # one column, whose commas are inside its numbers
            rows = split_rows(text, delimiter)

    # A title may have numbers ("Season,3"), so a header that names the score beats an earlier row.
    start, header = first, None
    named: List[int] = []
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if has_number(row):
            if any(is_number(row.cell(column)) for column in named or [0]):
                break
        elif len(row.cells) >= min(width, 2):
            columns = score_columns(row, wanted)
            if columns or (i < first and not named):
                start, header, named = i + 1, row, columns
    for row in rows[: start - 1 if header else start]:
        tell(f"taking line {row.line} as a title: {quoted(' '.join(row.cells))}")

    # Joined files repeat their header.
    rows = [row for row in rows[start:] if not header or row.cells != header.cells]
    if not rows:
        raise BadFile(header, "no players follow this header")
    for row in rows:
        if len(row.cells) > (len(header.cells) if header else width):
            raise BadFile(
                row,
                f"it has {len(row.cells)} columns, more than the "
                f"{'header' if header else 'other lines'}; put quotes around a cell that "
                f"contains {'a tab' if delimiter == chr(9) else quoted(delimiter)}",
            )
    return Table(delimiter, header, rows)


def given_column(table: Table, option: str, wanted: str) -> int:
    """Returns the column that an option gives by name or by number."""
    names = [name.lower() for name in table.header.cells] if table.header else []
    if wanted.isdecimal() and 1 <= int(wanted) <= max(len(row.cells) for row in table.rows):
        return int(wanted) - 1
    if names.count(wanted.lower()) != 1:
        raise BadFile(table.header, f"--{option}={wanted} is not the name or number of one column")
    return names.index(wanted.lower())


def numeric_columns(table: Table) -> List[int]:
    """Returns the columns in which at least half of the filled cells are numbers."""
    sample = table.rows[:1000]
    found = []
    for column in range(max(len(row.cells) for row in sample)):
        cells = [row.cell(column) for row in sample if row.cell(column)]
        if cells and 2 * sum(map(is_number, cells)) >= len(cells):
            found.append(column)
    return found


def describe(table: Table, column: int) -> str:
    name = table.header.cell(column) if table.header else ""
    return quoted(name) if name else f"column {column + 1}"


def check_unnamed_pairs(table: Table) -> None:
    """Refuses two columns without a header that do not look like a score and a count."""
    firsts = [row.cell(0) for row in table.rows]
    if firsts == [str(n + 1) for n in range(len(firsts))]:
        doubt = "the first column counts from 1, as ids or places do"
    elif len(set(firsts)) < len(firsts) or any(re.match(r"0\d", r.cell(1)) for r in table.rows):
        doubt = "the lines do not look like different scores, each with its count"
    else:
        return
    raise BadFile(None, f"it has no header, and {doubt}; add a header, or give --score and --count")


def find_columns(table: Table, score_option: str, count_option: str) -> Tuple[int, Optional[int]]:
    """Returns the score's column, and the count's unless each row is one player."""
    header = table.header or Row(0, [])
    names = [words(name) for name in header.cells]
    numeric = numeric_columns(table)
    counts = [i for i in numeric if header.cell(i) and COUNT_NAME.fullmatch(" ".join(names[i]))]
    known = PLAYER_WORDS | LABEL_WORDS
    labels = [i for i, name in enumerate(names) if known.intersection(name) or not header.cells[i]]
    labels += [i for i, name in enumerate(header.cells) if name == "#"]
    unnamed = [i for i in numeric if i not in labels + counts]
    # Two columns of numbers are a score and its count, unless a header says otherwise.
    is_pair = max(len(row.cells) for row in table.rows) == 2 and unnamed == [0, 1]
    is_pair = is_pair and (table.delimiter == "\t" or not table.header)

    if score_option:
        scores = [given_column(table, "score", score_option)]
    else:
        scores = score_columns(header, "") or ([0] if is_pair else unnamed)
    if len(scores) != 1:
        choices = " or ".join(describe(table, i) for i in scores)
        problem = f"the score could be {choices}" if scores else "no column looks like a score"
        raise BadFile(table.header, f"{problem}; choose one with --score=COLUMN")
    score = scores[0]

    if count_option:
        count = None if count_option == "none" else given_column(table, "count", count_option)
        if count == score:
            raise BadFile(table.header, f"{describe(table, score)} cannot be score and count both")
        return score, count
    if is_pair and score == 0 and not score_option:
        if table.delimiter != "\t":
            check_unnamed_pairs(table)
        return 0, 1
    counts = [i for i in counts if i != score]
    has_players = any(PLAYER_WORDS.intersection(names[i]) for i in labels if i not in counts)
    if len(counts) == 1 and not has_players:
        return score, counts[0]
    if not counts and len(names) == 2 and not score_option:
        counts = [i for i in unnamed if i != score]
    if counts:
        raise BadFile(
            table.header,
            f"{describe(table, counts[0])} may or may not say how many players have the score; "
            f"give --count={counts[0] + 1} if it does, and --count=none if a row is one player",
        )
    return score, None


def read_numbers(table: Table, column: int, what: str, decimal: str) -> List[Decimal]:
    """Returns a column's numbers. One that has a single reading settles the decimal mark of all."""
    readings = {}
    failures = []
    for mark in [decimal] if decimal else NUMBER:
        numbers = []
        for row in table.rows:
            number = parse_number(row.cell(column), mark)
            if number is None:
                failures.append(row)
                break
            numbers.append(number)
        else:
            readings[mark] = numbers
    if not readings:
        row = max(failures)
        problem = "has another decimal mark" if is_number(row.cell(column)) else "is not a number"
        raise BadFile(row, f"the {what} {quoted(row.cell(column))} {problem}")

    # Those who write 1.234 for a thousand do not put commas between their columns.
    if len(readings) == 2 and not (
        table.delimiter == "," and all("." in row.cell(column) for row in table.rows)
    ):
        for row, one, other in zip(table.rows, *readings.values()):
            if one != other:
                raise BadFile(
                    row,
                    f"the {what} {quoted(row.cell(column))} could be {one} or {other}; "
                    "give --decimal=point or --decimal=comma",
                )
    return next(iter(readings.values()))


def read_counts(table: Table, column: int, decimal: str) -> List[int]:
    counts = []
    players = 0
    for row, count in zip(table.rows, read_numbers(table, column, "count", decimal)):
        if count < 0 or count != int(count):
            raise BadFile(
                row, f"the count {quoted(row.cell(column))} is not a whole number, 0 or more"
            )
        players += int(count)
        if players > MAX_PLAYERS:
            raise BadFile(
                row,
                f"the counts so far pass the demo's limit of {MAX_PLAYERS} players; "
                "if a row is one player, give --score=COLUMN",
            )
        counts.append(int(count))
    return counts


def score_type(table: Table, scores: List[Decimal]) -> str:
    """Returns an SQL type that holds the scores, with room for the demo to improve them."""
    scale = max(-int(score.as_tuple().exponent) for score in scores)
    for row, score in zip(table.rows, scores):
        if not -(2**63) <= score < 2**63 or 0 < abs(score) < Decimal("1e-300"):
            raise BadFile(row, f"the score {quoted(str(score))} does not fit in the demo's table")
    if scale <= 0:
        return "bigint"
    if scale < 17 and max(abs(score) for score in scores) < 10 ** (17 - scale):
        return f"numeric(18,{scale})"
    return "float8"


def convert(data: bytes, output: Path, score_option: str, count_option: str, decimal: str) -> str:
    """Writes the lines for COPY, and returns the scores' type."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise BadFile(None, "it is not text; save it as CSV")
    table = read_table(text, score_option, decimal)
    score, count = find_columns(table, score_option, count_option)
    if any(SUMMARY.fullmatch(" ".join(words(cell))) for cell in table.rows[-1].cells):
        raise BadFile(table.rows[-1], "this looks like a total, not a player; remove the line")

    if count is None:
        scored = [row for row in table.rows if row.cell(score)]
        if len(scored) < len(table.rows):
            tell(f"leaving out rows that have no score: {len(table.rows) - len(scored)}")
        table = table._replace(rows=scored)
    scores = read_numbers(table, score, "score", decimal)
    counts = [1] * len(scores) if count is None else read_counts(table, count, decimal)
    if not any(counts):
        raise BadFile(None, "no players are in it")
    sql_type = score_type(table, scores)

    players = (
        "each row as one player" if count is None else f"{describe(table, count)} as its count"
    )
    tell(f"taking {describe(table, score)} as the score, and {players}")
    with output.open("w") as file:
        file.writelines(f"{value:f}\t{number}\n" for value, number in zip(scores, counts))
    return sql_type


def main(path: str, output: str, *options: str) -> None:
    try:
        print(convert(Path(path).read_bytes(), Path(output), *options))
    except OSError as error:
        sys.exit(f"demo: {error.filename}: {error.strerror}")
    except csv.Error as error:
        sys.exit(f"demo: {path}: {error}; is a quotation mark left open?")
    except BadFile as error:
        sys.exit(f"demo: {path}{error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
