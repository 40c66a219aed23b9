"""Optimizes a shader cache, a folder of .spv files, on a Dask cluster.

    python dask_cache.py [--scheduler tcp://HOST:8786] shaders/ out/ [-- FLAG...]

Without a scheduler it starts a cluster on this machine. The workers need only the spvopt package:
modules travel as bytes, so no file system is shared.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from distributed import Client, Future, as_completed

import spvopt

Outcome = spvopt.Result | spvopt.Error

# A module takes about as long to optimize as a task takes to schedule, so a task holds many.
MODULES_PER_TASK = 64
# This bounds the memory, however large the cache is.
TASKS_IN_FLIGHT = 256


def optimize_all(optimizer: spvopt.Optimizer, modules: dict[str, bytes]) -> dict[str, Outcome]:
    """Runs on a worker. One bad module does not cost the others their results."""
    outcomes: dict[str, Outcome] = {}
    for name, module in modules.items():
        try:
            outcomes[name] = optimizer.run(module)
        except spvopt.Error as error:
            outcomes[name] = error
    return outcomes


def batches(source: Path) -> Iterator[dict[str, bytes]]:
    paths = iter(sorted(source.rglob("*.spv")))
    while batch := list(islice(paths, MODULES_PER_TASK)):
        yield {str(path.relative_to(source)): path.read_bytes() for path in batch}


def spread(
    client: Client, optimizer: spvopt.Optimizer, source: Path
) -> Iterator[tuple[str, Outcome]]:
    def submit(batch: dict[str, bytes]) -> "Future[dict[str, Outcome]]":
        return client.submit(optimize_all, optimizer, client.scatter([batch])[0], pure=False)

    waiting = map(submit, batches(source))
    running = as_completed(list(islice(waiting, TASKS_IN_FLIGHT)))
    for task in running:
        yield from task.result().items()
        running.update(list(islice(waiting, 1)))


def main() -> int:
    parser = argparse.ArgumentParser(description="Optimize a folder of .spv files on Dask.")
    parser.add_argument("source", type=Path)
    parser.add_argument("destination", type=Path)
    parser.add_argument("flags", nargs="*", default=["-O"], help="spvopt's flags, after --")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    args = parser.parse_args()
    if not args.source.is_dir():
        parser.error(f"{args.source} is not a folder")
    try:
        optimizer = spvopt.Optimizer(args.flags)
    except spvopt.UsageError as error:
        parser.error(str(error))

    written = failed = 0
    local = {} if args.scheduler else {"dashboard_address": None}
    with Client(args.scheduler, **local) as client:
        for name, outcome in spread(client, optimizer, args.source):
            if isinstance(outcome, spvopt.Error):
                print(f"{name}: {outcome}", file=sys.stderr)
                failed += 1
                continue
            for warning in outcome.warnings:
                print(f"{name}: warning: {warning}", file=sys.stderr)
            path = args.destination / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(outcome.module)
            written += 1
    print(f"{written} optimized, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
