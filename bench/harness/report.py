"""Keeps the sections' results in a JSON file, and writes them as tables."""

import json
import os
import re
import subprocess
from dataclasses import asdict
from pathlib import Path

from .context import Context
from .figures import Figure, Result


def read(path: Path) -> dict[str, Result]:
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {
        section: Result([Figure(**figure) for figure in result["figures"]], result["curves"])
        for section, result in stored.items()
    }


def write(path: Path, results: dict[str, Result]) -> None:
    path.write_text(json.dumps({section: asdict(result) for section, result in results.items()}))


def for_terminal(figures: list[Figure]) -> str:
    rows = [[re.sub(r"`|\*\*", "", cell) for cell in figure.cells()] for figure in figures]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows)


def _version(program: Path) -> str:
    output = subprocess.run([program, "--version"], check=True, capture_output=True, text=True)
    return str(re.findall(r"\d+(?:\.\d+)+", output.stdout)[0])


def hardware(context: Context) -> str:
    processors = Path("/proc/cpuinfo").read_text()
    model = (re.findall(r"model name\s*: (.*)", processors) or [os.uname().machine])[0]
    kind = "virtual cores" if "hypervisor" in processors else "cores"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} {kind} ({model}), {memory:.0f} GiB of memory,"
        f" Linux, PostgreSQL {_version(context.bindir / 'postgres')},"
        f" {context.peer} {_version(context.redis)}"
    )


def rewrite(page: Path, figures: list[Figure], caption: str) -> None:
    """Refreshes the line that names the machine, and each table row that has a figure's label.

    So the page chooses its figures.  Targets mean nothing to its readers, and are left out.
    """
    by_label = {figure.label: figure for figure in figures}
    lines = page.read_text().splitlines()
    for number, line in enumerate(lines):
        figure = by_label.get(line.split("|")[1].strip()) if line.startswith("|") else None
        if figure:
            label, median, spread, _, note = figure.cells()
            lines[number] = f"| {label} | {median} | {spread} | {note} |"
        elif line.startswith("Measured by "):
            lines[number] = caption
    page.write_text("\n".join(lines) + "\n")
