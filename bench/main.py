"""Runs sections of the benchmark and reports them.  Start it through bench/run."""

import argparse
import os
import sys
import time
import traceback
from pathlib import Path

from harness import plots, report, shared
from harness.context import BRIEF, FULL, QUICK, Context
from harness.figures import Result
from sections import (
    accuracy,
    boards,
    bulk,
    cheap_writes,
    citus,
    cold,
    definitions,
    event,
    history,
    locks,
    metrics,
    ordinary,
    places,
    reads,
    release,
    restart,
    servers,
    size,
    stalls,
    standby,
    writes,
)

# Each section, and about how many seconds it takes on two cores in a brief run of them all.
# The first four share their tables, and take longer alone.
SECTIONS = {
    "reads": (reads, 40),
    "places": (places, 60),
    "size": (size, 160),
    "restart": (restart, 15),
    "writes": (writes, 45),
    "cheap-writes": (cheap_writes, 25),
    "release": (release, 90),
    "definitions": (definitions, 90),
    "ordinary": (ordinary, 240),
    "bulk": (bulk, 50),
    "boards": (boards, 12),
    "locks": (locks, 100),
    "stalls": (stalls, 45),
    "metrics": (metrics, 20),
    "servers": (servers, 70),
    "standby": (standby, 200),
    "citus": (citus, 150),
    "history": (history, 70),
    "cold": (cold, 140),
    "accuracy": (accuracy, 20),
    "event": (event, 170),
}

# These measure errors and memory, which other work on the machine does not disturb.
UNTIMED = ["accuracy", "event"]
GROUPS = {"timed": [name for name in SECTIONS if name not in UNTIMED], "untimed": UNTIMED}
DOCS = Path(__file__).resolve().parent.parent / "docs"


def describe_sections() -> str:
    seconds = {name: each for name, (_, each) in SECTIONS.items()}
    lines = [
        f"  {name:<13}{each:>4} s  {str(module.__doc__).splitlines()[0]}"
        for name, (module, each) in SECTIONS.items()
    ]
    for group, meaning in (
        ("timed", "All that need a quiet machine."),
        ("untimed", f"The others: {' and '.join(UNTIMED)}."),
    ):
        lines.append(f"  {group:<13}{sum(map(seconds.__getitem__, GROUPS[group])):>4} s  {meaning}")
    return "\n".join(["sections, with their rough times under --brief on two cores:", *lines])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures approx_rank beside its peers. See docs/performance.md.",
        epilog=describe_sections(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="section", help="default: all")
    scales = parser.add_mutually_exclusive_group()
    for scale, meaning in (
        (BRIEF, "the full sizes with fewer and shorter rounds: about 20 minutes for all"),
        (QUICK, "small tables too; the targets are meant for the full sizes"),
    ):
        scales.add_argument(
            f"--{scale.name}", dest="scale", action="store_const", const=scale, help=meaning
        )
    parser.set_defaults(scale=FULL)
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="also measure accuracy on DIR/*.tsv"
    )
    parser.add_argument(
        "--stored", action="store_true", help="measure nothing; report the stored results"
    )
    parser.add_argument(
        "--write-docs", action="store_true", help="put the stored results in the docs"
    )
    arguments = parser.parse_args()
    arguments.sections = [
        name for word in arguments.sections or SECTIONS for name in GROUPS.get(word, [word])
    ]
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if arguments.data:
        try:
            arguments.data = accuracy.read_files(arguments.data)
        except ValueError as error:
            parser.error(str(error))
    return arguments


def draw_plots(results: dict[str, Result], directory: Path) -> None:
    if "accuracy" in results:
        (directory / "rank-error.svg").write_text(plots.rank_error(results["accuracy"].curves))
    if "size" in results:
        (directory / "rank-time.svg").write_text(plots.rank_time(results["size"].curves["rank"]))


def write_docs(context: Context, results: dict[str, Result]) -> None:
    command = "bench/run" if context.scale == FULL else f"bench/run --{context.scale.name}"
    if "accuracy" in results and set(results["accuracy"].curves) - set(accuracy.SHAPES):
        command += " --data DIR"
    figures = [figure for result in results.values() for figure in result.figures]
    caption = f"Measured by `{command}` on {report.hardware(context)}."
    report.rewrite(DOCS / "performance.md", figures, caption)
    draw_plots(results, DOCS)


def measure(context: Context, name: str) -> Result | None:
    """Runs a section.  If it fails, says why and gives None, so that the others can run."""
    start = time.monotonic()
    try:
        result: Result = SECTIONS[name][0].run(context)
    except Exception:
        print(f" failed\n{traceback.format_exc()}", end="")
        return None
    print(f" ({time.monotonic() - start:.0f} s)", end="")
    return result


def main() -> None:
    arguments = parse_arguments()
    paths = {
        name: Path(os.environ[f"BENCH_{name.upper()}"])
        for name in ("bindir", "load", "redis", "work")
    }
    context = Context(scale=arguments.scale, data=arguments.data or {}, **paths)
    folder = "bench" if context.scale == FULL else f"bench-{context.scale.name}"
    output = Path(os.environ["BENCH_RESULTS"], folder)
    output.mkdir(parents=True, exist_ok=True)
    results = report.read(output / "results.json")

    print(report.hardware(context))
    figures, failed = [], []
    for name in arguments.sections:
        print(f"\n{name}", end="", flush=True)
        if not arguments.stored:
            result = measure(context, name)
            if result is None:
                failed.append(name)
                continue
            results[name] = result
            report.write(output / "results.json", results)
        found = results.get(name, Result([])).figures
        figures += found
        print(f"\n{report.for_terminal(found)}", flush=True)

    draw_plots(results, output)
    if arguments.write_docs:
        write_docs(context, results)
    missed = [figure.missed for figure in figures if figure.target]
    print(f"\n{missed.count(False)} targets met, {sum(missed)} missed. Results: {output}")
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    with shared.lifetime:
        main()
