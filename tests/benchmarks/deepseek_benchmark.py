"""Runs DeepSeek-OCR at full size on random weights, beside the reference: parity, speed, memory."""

import argparse
import concurrent.futures
import json
import multiprocessing
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

import numpy
import PIL.Image
import torch

sys.path += [str(pathlib.Path(__file__).parents[2] / each) for each in ("tests/reference", "tools")]
from random_weights import write_random_checkpoint  # noqa: E402

from paper import deepseek  # noqa: E402

QUERY = "Which valve was shut after the pump failed?"
MARKS = 12
# Of a new page with its query, by the shapes.
GFLOP = {"low": 400, "high": 1440}


def prepare(args):
    model = args.work / "model"
    if not (model / "model-00001-of-000001.safetensors").exists():
        model.mkdir(parents=True, exist_ok=True)
        for name in ("config.json", "tokenizer.json"):
            shutil.copyfile(args.published / name, model / name)
        write_random_checkpoint(
            model, json.loads((args.published / "tensor_shapes.json").read_text())
        )
    steps = [
        {"scope": str(page), "id": str(i), "text": f"Valve {page}-{i} was checked. " * 5}
        for page in range(args.pages + 1)
        for i in range(MARKS)
    ]
    subprocess.run(
        [args.cli, "import", "--bank", args.work / "bank.db", "-"],
        input=json.dumps(steps).encode(),
        check=True,
        stdout=subprocess.DEVNULL,
    )


def run_ours(args, size):
    """The first page warms up. Then come the new pages, and then the same again."""
    common = [
        args.cli,
        "recall",
        "--bank",
        args.work / "bank.db",
        "--json",
        "--peek",
        "--resolution",
        size,
    ]
    for page in range(args.pages + 1):
        flags = [
            "--locator",
            "bm25",
            "--scope",
            str(page),
            "--save-pages",
            args.work / f"{size}{page}",
        ]
        subprocess.run([*common, *flags, QUERY], check=True, stdout=subprocess.DEVNULL)
    scopes = [0, *range(1, args.pages + 1), *range(1, args.pages + 1)]
    queries = args.work / "queries.json"
    queries.write_text(
        json.dumps([{"text": QUERY, "scope": scope, "top_k": MARKS} for scope in scopes])
    )
    flags = ["--locator", "deepseek", "--model", args.work / "model", "--adapter", args.adapter]
    flags += ["--dtype", args.dtype, "--device", args.device, "--queries", queries]
    process = subprocess.Popen([*common, *flags], stdout=subprocess.PIPE)
    times, results = zip(
        *((time.monotonic(), json.loads(line)) for line in process.stdout), strict=True
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    scores = [
        [h["locator_score"] for h in sorted(r["hits"], key=lambda h: h["mark"])]
        for r in results[1:]
    ]
    seconds = numpy.diff(times).reshape(2, -1)
    return numpy.median(seconds, 1), torch.tensor(scores).double().logit(), usage.ru_maxrss * 1024


def matmul_peak(device):
    x = (
        torch.randn(2048, 2048)
        if device == "cpu"
        else torch.randn(8192, 8192, device=device).bfloat16()
    )
    best = 0
    for _ in range(5):
        start = time.monotonic()
        (x @ x)[0, 0].item()
        best = max(best, 2e-9 * len(x) ** 3 / (time.monotonic() - start))
    return best


@torch.no_grad()
def run_reference(args):
    dtype = torch.bfloat16 if args.dtype == "bf16" else torch.float32
    model = deepseek.Reference(args.work / "model", dtype, args.device)
    if args.adapter != "none":
        model.adapt(args.adapter)
    results = {}
    for size in args.sizes:
        logits, seconds = [], []
        for page in range(size != args.sizes[0] and args.device == "cpu", args.pages + 1):
            rgb = torch.tensor(
                numpy.array(PIL.Image.open(args.work / f"{size}{page}/page-001.png"))
            )
            start = time.monotonic()
            logits.append(model.judge(rgb, QUERY, MARKS).tolist())
            seconds.append(time.monotonic() - start)
        results[size] = statistics.median(seconds[-args.pages :]), logits[-args.pages :]
    return results


def apart(function, args):
    """In a process of its own, whose memory is then given back."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, args).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "published", type=pathlib.Path, help="has config.json, tokenizer.json, tensor_shapes.json"
    )
    parser.add_argument("work", type=pathlib.Path, help="a folder with room for 7 GB")
    parser.add_argument("--cli", default="build/bin/ocrmem")
    parser.add_argument("--dtype", default="fp32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--adapter", default="none")
    parser.add_argument("--sizes", nargs="+", default=["low", "high"])
    parser.add_argument("--pages", type=int, default=2)
    args = parser.parse_args()

    apart(prepare, args)
    ours = {size: run_ours(args, size) for size in args.sizes}
    peak = matmul_peak(args.device)
    for size, (theirs, expected) in apart(run_reference, args).items():
        (new, cached), logits, memory = ours[size]
        error = (logits - torch.tensor(expected).repeat(2, 1)).abs().max().item()
        print(
            f"{args.dtype} {args.device} {size}: reference {theirs:.3f} s, new {new:.3f} s ({theirs / new:.2f}x), "
            f"cached {cached:.3f} s ({theirs / cached:.1f}x), peak {memory / 1e9:.1f} GB, "
            f"{GFLOP[size] / new / peak:.0%} of {peak:.0f} GFLOP/s, logits differ by {error:.1e}"
        )
        assert args.dtype != "fp32" or error < 1e-4


if __name__ == "__main__":
    main()
