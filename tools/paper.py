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

from paper_report import write_report

ROOT = pathlib.Path(__file__).parents[1]
HOTPOTQA = ["hotpot_train_v1.1.json", "hotpot_dev_distractor_v1.json"]
# The weights take 6.7 GB, and training keeps 8 GiB of encoded pages.
MEMORY_GB, DISK_GB = 24, 12

Command = list[str | pathlib.Path]


def faults_of_machine(args: argparse.Namespace) -> Iterator[str]:
    for name in HOTPOTQA:
        if not (args.data / name).is_file():
            yield f"{args.data / name} is missing; get it from https://hotpotqa.github.io, or name its folder with --data"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    if memory < MEMORY_GB:
        yield f"it needs {MEMORY_GB} GB of memory, and this machine has {memory:.0f}"
    if (disk := shutil.disk_usage(args.out).free / 1e9) < DISK_GB:
        yield f"it needs {DISK_GB} GB of disk, and {disk:.0f} are free"
    probe: Command = ["eval", ROOT / "examples/cases.jsonl", "--cases=1", f"--device={args.device}"]
    if (tried := subprocess.run([args.cli, *probe], capture_output=True, text=True)).returncode:
        yield f"--device {args.device} does not work; see docs/building.md#cuda\n  {tried.stderr.strip()}"


def stages(args: argparse.Namespace) -> dict[str, Command]:
    model: Command = [f"--device={args.device}"]
    training: Command = ["--checkpoint-every=10"]
    needles: Command = []
    if args.small:
        train = dev = ROOT / "examples/cases.jsonl"
        model += ["--model", ROOT / "tests/fixtures/deepseek", "--dtype=fp32"]
        training = ["--epochs=30", "--learning-rate=0.01", "--held-out=0", "--checkpoint-every=1"]
        needles = ["--haystack=300,600", "--count=4"]
        preparation: dict[str, Command] = {}
    else:
        train, dev = (args.data / name for name in HOTPOTQA)
        preparation = {
            "pull": ["models", "pull", "deepseek"],
            "verify": ["models", "verify", "--json", *model],
        }
    adapter = args.out / "adapter"
    if adapter.with_suffix(".checkpoint").exists():
        training.append("--resume")
    measure: Command = ["eval", dev, "--json", f"--cases={args.cases}"]
    untuned: Command = [*measure, "--preset=paper", "--locator=deepseek", *model, "--adapter"]
    tuned = [*untuned, adapter]
    return preparation | {
        "train": [
            "train",
            train,
            "--json",
            "--locator=deepseek",
            "--out",
            adapter,
            *model,
            *training,
        ],
        "tuned": tuned,
        "untuned": [*untuned, "none"],
        "compact": [*measure, "--preset=paper"],
        "bm25": [*measure, "--preset=paper", "--locator=bm25"],
        "low": [*tuned, "--resolution=low"],
        "high": [*tuned, "--resolution=high"],
        "needles": [*tuned, "--needles", *needles],
    }


def run_stage(cli: str, command: Command, result: pathlib.Path) -> None:
    """Its result appears whole or not at all."""
    with tempfile.NamedTemporaryFile(dir=result.parent, delete=False, suffix=".partial") as output:
        if subprocess.run([cli, *command], stdout=output).returncode != 0:
            sys.exit(
                f"{pathlib.Path(output.name).read_text()}{result.stem} failed. Run the same command again to go on from there."
            )
    os.replace(output.name, result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--small", action="store_true", help="a tiny random model and four cases, on the CPU"
    )
    parser.add_argument(
        "--data", type=pathlib.Path, default=".", help="the folder of HotpotQA's two files"
    )
    parser.add_argument(
        "--out", type=pathlib.Path, help="by default build/paper, or build/paper-small"
    )
    parser.add_argument("--device", help="by default cuda")
    parser.add_argument("--cases", type=int, default=1000, help="of the dev set to measure on")
    parser.add_argument("--cli", default="ocrmem")
    args = parser.parse_args()
    args.device = args.device or ("cpu" if args.small else "cuda")
    args.out = args.out or ROOT / "build" / ("paper-small" if args.small else "paper")
    args.out.mkdir(parents=True, exist_ok=True)
    if not args.small and (faults := list(faults_of_machine(args))):
        sys.exit("\n".join(faults))
    settings, kept = (
        json.dumps({"small": args.small, "cases": args.cases}),
        args.out / "settings.json",
    )
    if (args.out / "train.json").exists() and kept.read_text() != settings:
        sys.exit(f"{args.out} holds a run with {kept.read_text()}; name another folder with --out")
    kept.write_text(settings)

    commands = stages(args)
    for number, (name, command) in enumerate(commands.items(), 1):
        result = args.out / f"{name}.json"
        print(
            f"[{number}/{len(commands)}] {name}{' is done' if result.exists() else ''}",
            file=sys.stderr,
            flush=True,
        )
        if not result.exists():
            run_stage(args.cli, command, result)
    for partial in args.out.glob("*.partial"):
        partial.unlink()
    print(write_report(args.out, args.small))


if __name__ == "__main__":
    main()
