"""Runs a benchmark with each memory, and prints a line of figures for each."""

import argparse
import json
import math
import pathlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable

from tasks.acon import Compression
from tasks.awm import Workflows
from tasks.banked import Optical, TextRetrieval
from tasks.memory import Memory, Setting
from tasks.memory_bank import MemoryBank
from tasks.model import Model
from tasks.window import Window

MEMORIES = {
    "none": Memory,
    "window": Window,
    "text": TextRetrieval,
    "memorybank": MemoryBank,
    "awm": Workflows,
    "acon": Compression,
    "optical": Optical,
}

# Plays every task, and gives shares from 0 to 1 for each unit that it scores.
Benchmark = Callable[[Memory], Iterable[dict[str, float]]]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--url", required=True, help="up to and including /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--key-variable", help="by default OPENAI_API_KEY, for OpenAI only")
    parser.add_argument("--retries", type=int, default=8, help="after 429, 5xx or no answer")
    parser.add_argument("--cache", default="replies.db", help="delete it to ask again")
    parser.add_argument("--memories", nargs="+", choices=MEMORIES, default=list(MEMORIES))
    parser.add_argument("--budgets", nargs="+", type=int, default=[4096])
    parser.add_argument("--cli", default="ocrmem")
    parser.add_argument("--locator", default="compact")
    parser.add_argument("--text-locator", default="dense", choices=["dense", "bm25"])
    return parser


def margin(values: list[float]) -> float | None:
    """Half the 95% interval."""
    if len(values) < 2:
        return None
    return round(1.96 * statistics.stdev(values) / math.sqrt(len(values)), 1)


def measure(
    benchmark: Benchmark, args: argparse.Namespace, name: str, budget: int
) -> list[dict[str, float]]:
    model, rows = Model(args), []
    with tempfile.TemporaryDirectory() as folder:
        for shares in benchmark(MEMORIES[name](Setting(args, budget, model, pathlib.Path(folder)))):
            costs = {"tokens": model.tokens, "model_calls": model.calls}
            rows.append({figure: 100 * share for figure, share in shares.items()} | costs)
            model.tokens = model.calls = 0
            print(f"{name} at {budget}: {len(rows)} done", file=sys.stderr)
    if not rows:
        raise ValueError("there is nothing to score")
    return rows


def run(benchmark: Benchmark, args: argparse.Namespace, unit: str) -> None:
    if min(args.budgets) < 16:
        sys.exit("a budget must be 16 tokens or more")
    for name in args.memories:
        for budget in [0] if name == "none" else args.budgets:
            try:
                rows = measure(benchmark, args, name, budget)
            except (
                OSError,
                ValueError,
                LookupError,
                TypeError,
                subprocess.CalledProcessError,
            ) as error:
                sys.exit(f"{name} at {budget}: {type(error).__name__}: {error}")
            columns = {
                figure: [row[figure] for row in rows if figure in row]
                for row in rows
                for figure in row
            }
            line = {"memory": name, "budget": budget, unit: len(rows)}
            line |= {figure: round(statistics.fmean(each), 1) for figure, each in columns.items()}
            line["margins"] = {figure: margin(each) for figure, each in columns.items()}
            print(json.dumps(line), flush=True)
