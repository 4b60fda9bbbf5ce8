"""Trains the paper's locator, measures it, and writes a report. docs/paper.md has the method."""

import argparse
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from paper.answers import STYLES
from paper.report import write_report

ROOT = pathlib.Path(__file__).parents[2]
SAMPLE = ROOT / "examples/cases.jsonl"
# The weights take 6.7 GB, and training keeps 8 GiB of encoded pages.
MEMORY_GB, DISK_GB = 24, 12

Command = list[str | pathlib.Path]


def faults_of_machine(args: argparse.Namespace) -> Iterator[str]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    if memory < MEMORY_GB:
        yield f"it needs {MEMORY_GB} GB of memory, and this machine has {memory:.0f}"
    disk = shutil.disk_usage(args.out).free / 1e9
    if disk < DISK_GB and not (args.out / "model.txt").exists():
        yield f"it needs {DISK_GB} GB of disk, and {disk:.0f} are free"
    probe = [args.cli, "eval", SAMPLE, "--cases=1", f"--device={args.device}"]
    if subprocess.call(probe, stdout=subprocess.DEVNULL):
        yield f"--device {args.device} does not work; --small needs no GPU"


def stages(args: argparse.Namespace) -> Iterator[tuple[str, Command]]:
    """The file of each result, and the command that prints it. Each is run before the next is made."""
    python: Command = [sys.executable, "-m"]
    flags: Command = [f"--device={args.device}"]
    if args.small:
        train = dev = SAMPLE
        model = ROOT / "tests/fixtures/deepseek"
        flags.append("--dtype=fp32")
        training = ["--epochs=30", "--learning-rate=0.01", "--held-out=0", "--checkpoint-every=1"]
        needles = ["--haystack=300,600", "--count=4"]
        ablation = ["--lessons=80", "--learning-rate=0.03", "--answer-tokens=32"]
    else:
        train, dev = args.out / "train.jsonl", args.out / "dev.jsonl"
        yield dev.name, [*python, "paper.hotpotqa", "dev"]
        yield train.name, [*python, "paper.hotpotqa", "train"]
        yield "model.txt", [args.cli, "models", "pull", "deepseek"]
        yield "verify.json", [args.cli, "models", "verify", "--json", *flags]
        model = pathlib.Path((args.out / "model.txt").read_text().strip())
        training, needles, ablation = ["--checkpoint-every=10"], [], []
    flags += ["--locator=deepseek", "--model", model]
    adapter = args.out / "adapter"
    if adapter.with_suffix(".checkpoint").exists():
        training.append("--resume")
    yield "train.json", [args.cli, "train", train, "--json", "--out", adapter, *flags, *training]

    measure: Command = [args.cli, "eval", dev, "--json", f"--cases={args.cases}", "--preset=paper"]
    tuned = [*measure, *flags, "--adapter", adapter]
    yield "tuned.json", tuned
    yield "untuned.json", [*measure, *flags, "--adapter=none"]
    yield "compact.json", measure
    yield "bm25.json", [*measure, "--locator=bm25"]
    yield "low.json", [*tuned, "--resolution=low"]
    yield "high.json", [*tuned, "--resolution=high"]
    yield "needles.json", [*tuned, "--needles", *needles]

    ablation += [f"--model={model}", f"--device={args.device}", f"--cases={args.cases}"]
    for style in STYLES:
        checkpoint = f"--checkpoint={args.out / style}.checkpoint"
        yield f"{style}.json", [*python, "paper.marks", style, train, dev, checkpoint, *ablation]


def run_stage(command: Command, result: pathlib.Path) -> None:
    """Its result appears whole or not at all."""
    with tempfile.NamedTemporaryFile(dir=result.parent, delete=False, suffix=".partial") as output:
        if status := subprocess.call(command, stdout=output):
            output.seek(0)
            said = "" if result.suffix == ".jsonl" else output.read().decode(errors="replace")
            sys.exit(
                f"{said}{result.name} could not be made (status {status}). The same command goes on from there."
            )
    os.replace(output.name, result)


def main() -> None:
    parser = argparse.ArgumentParser("./run paper", description=__doc__)
    parser.add_argument(
        "--small", action="store_true", help="a tiny random model and four cases, on the CPU"
    )
    parser.add_argument(
        "--out", type=pathlib.Path, help="by default build/paper, or build/paper-small"
    )
    parser.add_argument("--device", help="by default cuda")
    parser.add_argument("--cases", type=int, default=1000, help="of the dev set to measure on")
    parser.set_defaults(cli=ROOT / "build/bin/ocrmem")
    args = parser.parse_args()
    if args.cases < 1:
        parser.error("--cases must be 1 or more")
    args.device = args.device or ("cpu" if args.small else "cuda")
    args.out = (args.out or ROOT / "build" / ("paper-small" if args.small else "paper")).resolve()
    args.out.mkdir(parents=True, exist_ok=True)
    if not args.small and (faults := list(faults_of_machine(args))):
        sys.exit("\n".join(faults))
    settings = json.dumps({"small": args.small, "cases": args.cases})
    kept = args.out / "settings.json"
    if (args.out / "train.json").exists() and kept.read_text() != settings:
        sys.exit(f"{args.out} holds a run with {kept.read_text()}; name another folder with --out")
    kept.write_text(settings)

    for name, command in stages(args):
        is_done = (args.out / name).exists()
        print(f"== {name}{' is done' if is_done else ''}", file=sys.stderr, flush=True)
        if not is_done:
            run_stage(command, args.out / name)
    for partial in args.out.glob("*.partial"):
        partial.unlink()
    print(write_report(args.out, args.small))


if __name__ == "__main__":
    main()
