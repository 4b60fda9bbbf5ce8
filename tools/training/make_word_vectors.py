"""Distils a sentence encoder into the word vectors that `ocrmem train --word-vectors` takes.

Each word is encoded alone, and the vectors are whitened in part and cut down by PCA. The words are
the encoder's own, and the commonest others in the given cases. They are written commonest first.
"""

import argparse
import pathlib
import re

import torch
import transformers
from word_counts import frequencies

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = 48_000
WIDTH = 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=pathlib.Path)
    parser.add_argument("--out", required=True, type=pathlib.Path)
    args = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    encoder = transformers.AutoModel.from_pretrained(MODEL).eval()
    frequency = frequencies(args.cases)

    def commonest(word: str) -> tuple[float, str]:
        return -frequency.get(word, 0), word

    own = {word for word in tokenizer.get_vocab() if re.fullmatch("[a-z]+|[0-9]+", word)}
    others = sorted(frequency.keys() - own, key=commonest)[: WORDS - len(own)]
    words = sorted([*own, *others], key=commonest)

    batches = []
    with torch.inference_mode():
        for first in range(0, len(words), 512):
            tokens = tokenizer(words[first : first + 512], padding=True, return_tensors="pt")
            hidden = encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            batches.append(torch.nn.functional.normalize(hidden.sum(1)))
    vectors = torch.cat(batches)
    vectors = vectors - vectors.mean(0)
    _, spread, axes = torch.linalg.svd(vectors[: WORDS // 2], full_matrices=False)
    vectors = torch.nn.functional.normalize(vectors @ axes[:WIDTH].T / spread[:WIDTH].sqrt())

    with args.out.open("w", encoding="utf-8") as out:
        for word, vector in zip(words, vectors.tolist(), strict=True):
            print(word, *(f"{value:.4f}" for value in vector), file=out)


if __name__ == "__main__":
    main()
