"""Runs sections of the benchmark and reports them.  Start it through bench/run."""

import argparse
import os
import time
from pathlib import Path

from harness import plots, report
from harness.context import FULL, QUICK, Context
from harness.figures import Result
from sections import accuracy, boards, bulk, cheap_writes, event, reads, servers, size, writes

SECTIONS = {
    "reads": reads.run,
    "writes": writes.run,
    "cheap-writes": cheap_writes.run,
    "bulk": bulk.run,
    "boards": boards.run,
    "size": size.run,
    "accuracy": accuracy.run,
    "event": event.run,
    "servers": servers.run,
}
DOCS = Path(__file__).resolve().parent.parent / "docs"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures approx_rank beside its peers. See docs/performance.md.",
    )
    parser.add_argument(
        "sections", nargs="*", metavar="section", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument("--quick", action="store_true", help="smaller tables and fewer rounds")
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
    command = "bench/run" + " --quick" * (context.scale == QUICK)
    if "accuracy" in results and set(results["accuracy"].curves) - set(accuracy.SHAPES):
        command += " --data DIR"
    parts = {name: report.for_markdown(result.figures) for name, result in results.items()}
    parts["hardware"] = f"Measured by `{command}` on {report.hardware(context)}."
    report.rewrite(DOCS / "performance.md", parts)
    draw_plots(results, DOCS)


def main() -> None:
    arguments = parse_arguments()
    paths = {
        name: Path(os.environ[f"BENCH_{name.upper()}"])
        for name in ("bindir", "load", "redis", "work")
    }
    context = Context(scale=QUICK if arguments.quick else FULL, data=arguments.data or {}, **paths)
    output = Path(os.environ["BENCH_RESULTS"], "bench-quick" if arguments.quick else "bench")
    output.mkdir(parents=True, exist_ok=True)
    results = report.read(output / "results.json")

    print(report.hardware(context))
    figures = []
    for name in arguments.sections or SECTIONS:
        print(f"\n{name}", end="", flush=True)
        if not arguments.stored:
            start = time.monotonic()
            results[name] = SECTIONS[name](context)
            report.write(output / "results.json", results)
            print(f" ({time.monotonic() - start:.0f} s)", end="")
        found = results.get(name, Result([])).figures
        figures += found
        print(f"\n{report.for_terminal(found)}", flush=True)

    draw_plots(results, output)
    if arguments.write_docs:
        write_docs(context, results)
    missed = [figure.missed for figure in figures if figure.target]
    print(f"\n{missed.count(False)} targets met, {sum(missed)} missed. Results: {output}")


if __name__ == "__main__":
    main()
