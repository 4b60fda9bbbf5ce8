"""Compares the tokenizer, the sentence encoder and a trained adapter with the Python originals.

usage: compare.py BIN SHARED, from an empty folder
"""

import json
import pathlib
import subprocess
import sys

import numpy
import PIL.Image
import tokenizers
import torch
import transformers

sys.path.append(str(pathlib.Path(__file__).parents[2] / "tools"))
from paper import deepseek  # noqa: E402

BIN, SHARED = map(pathlib.Path, sys.argv[1:])
TINY = pathlib.Path(__file__).parents[1] / "fixtures/deepseek"


def ours(texts, *arguments):
    lines = "\n".join(map(json.dumps, texts)).encode()
    return map(
        json.loads,
        subprocess.check_output([BIN / "native_models", *arguments], input=lines).splitlines(),
    )


def ocrmem(*arguments, text=None):
    return subprocess.run(
        [BIN / "ocrmem", *arguments], input=text, text=True, capture_output=True, check=True
    ).stdout


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def all_texts():
    texts = set()
    for file in SHARED.glob("data/dev/*.jsonl"):
        for line in file.read_bytes().splitlines():
            texts.update(strings_in(json.loads(line)))
    return sorted(texts)


def compare_tokens(texts):
    path = SHARED / "reference/deepseek-ocr/tokenizer.json"
    theirs = tokenizers.Tokenizer.from_file(str(path))
    count = 0
    for text, tokens in zip(texts, ours(texts, path), strict=True):
        assert tokens == theirs.encode(text, add_special_tokens=False).ids, text
        count += len(tokens)
    print(f"tokenizer: {count} equal tokens in {len(texts)} texts")


def compare_vectors(encoder, repository, max_length, texts):
    ocrmem("models", "pull", encoder)
    name = f"sentence-transformers/{repository}"
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(name),
        transformers.AutoModel.from_pretrained(name),
    )
    error = 0
    for text, vector in zip(texts, ours(texts, encoder), strict=True):
        summed = (
            model(**tokenizer(text, truncation=True, max_length=max_length, return_tensors="pt"))
            .last_hidden_state[0]
            .sum(0)
        )
        error = max(error, (summed / summed.norm() - torch.tensor(vector)).abs().max().item())
    print(f"{encoder}: vectors of {len(texts)} texts differ by {error:.1e}")
    assert error < 1e-4


def compare_adapter():
    steps = [{"id": str(i), "text": text} for i, text in enumerate(["one", "two", "three"])]
    pathlib.Path("case.json").write_text(
        json.dumps({"steps": steps, "queries": [{"text": "two", "evidence": ["1"]}]})
    )
    flags = ["--locator", "deepseek", "--model", TINY, "--dtype", "fp32"]
    ocrmem(
        "train",
        "case.json",
        *flags,
        "--out",
        "adapter",
        "--epochs",
        "5",
        "--learning-rate",
        "0.01",
        "--held-out",
        "0",
    )
    ocrmem("import", "--bank=bank.db", "-", text=json.dumps(steps))
    hits = json.loads(
        ocrmem(
            "recall",
            "--bank=bank.db",
            "--json",
            *flags,
            "--adapter",
            "adapter",
            "--save-pages",
            ".",
            "two",
        )
    )["hits"]
    logits = torch.tensor(
        [hit["locator_score"] for hit in sorted(hits, key=lambda hit: hit["mark"])]
    ).logit()
    model, page = (
        deepseek.Reference(TINY),
        torch.tensor(numpy.array(PIL.Image.open("page-001.png"))),
    )
    change = (model.judge(page, "two", 3) - logits).abs().max()
    model.adapt("adapter")
    error = (model.judge(page, "two", 3) - logits).abs().max()
    print(f"adapter: it moves the logits by {change:.1e}, and peft's differ by {error:.1e}")
    assert error < 1e-4 < change


with torch.no_grad():
    compare_adapter()
    texts = all_texts()
    samples = [
        "Ünïcode 倉庫の鍵 병원 ΟΔΟΣ 🙂 a\u200bb\x00c " + "x" * 101,
        "Die Ku\u0308hlwasserpumpe, ﬁ ½ ＡＢＣ\u00a0ｶﾀｶﾅ\t𓀀𓀁 وصل الْمُهَنْدِسُ",
        "Ключи лежат у охранника. ¿Dónde está? 药店晚上九点关门。",
        *texts[::500],
    ]
    compare_vectors("minilm", "all-MiniLM-L6-v2", 256, samples)
    compare_vectors("multilingual", "paraphrase-multilingual-MiniLM-L12-v2", 128, samples)
    if texts:
        compare_tokens(texts)
    else:
        print(f"tokenizer: skipped, as {SHARED} is absent")
