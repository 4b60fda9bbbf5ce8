"""Recall@10 and query time beside BM25 + MiniLM + a cross-encoder over their top 50.

Recall is over all queries; the peer's may use --device. Both are timed on the CPU, on the same
sample, with the history already indexed. The peer takes hours on a small CPU, so its vectors and
rankings are kept in --cache. Timings never are.
"""

import argparse
import hashlib
import json
import pathlib
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time

import torch
import transformers

TOP = 50


class Peer:
    def __init__(self, args):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(args.encoder)
        self.encoder = transformers.AutoModel.from_pretrained(args.encoder, dtype=torch.float32)
        self.reranker = transformers.AutoModelForSequenceClassification.from_pretrained(
            args.reranker, dtype=torch.float32
        )

    def move_to(self, device):
        self.encoder.to(device)
        self.reranker.to(device)

    def tokens(self, *texts):
        return self.tokenizer(
            *texts, padding=True, truncation=True, max_length=256, return_tensors="pt"
        ).to(self.encoder.device)

    def embed(self, texts):
        """In batches of like length, as sentence-transformers does."""
        order = torch.tensor([len(ids) for ids in self.tokenizer(texts)["input_ids"]]).argsort()
        vectors = torch.empty(len(texts), self.encoder.config.hidden_size)
        for batch in order.split(8 if self.encoder.device.type == "cpu" else 128):
            tokens = self.tokens([texts[i] for i in batch])
            states = self.encoder(**tokens).last_hidden_state
            vectors[batch] = (states * tokens["attention_mask"][..., None]).sum(1).cpu()
        return torch.nn.functional.normalize(vectors)

    def index(self, steps, vectors=None):
        pattern = r"(?s).{1,600}(?:\s|\Z)|.{1,600}"
        self.chunks = [
            (i, f"{s['episode']} {s['role']}: {text}")
            for i, s in enumerate(steps)
            for text in re.findall(pattern, s["text"])
        ]
        self.steps = steps
        self.vectors = self.embed([text for _, text in self.chunks]) if vectors is None else vectors
        self.words = sqlite3.connect(":memory:")
        self.words.execute(
            "create virtual table chunk using fts5(body, tokenize='porter unicode61')"
        )
        self.words.executemany(
            "insert into chunk(rowid, body) values (?, ?)",
            ((i, c[1]) for i, c in enumerate(self.chunks)),
        )

    def rank(self, query):
        end = next(
            (i for i, s in enumerate(self.steps) if s["id"] == query.get("before")), len(self.steps)
        )
        allowed = [
            i < end and query.get("episode") in (None, self.steps[i]["episode"])
            for i, _ in self.chunks
        ]
        terms = " OR ".join(f'"{word}"' for word in set(re.findall(r"\w+", query["text"])))
        by_words = [
            row[0]
            for row in self.words.execute("select rowid from chunk(?) order by rank", [terms])
        ]
        by_meaning = (
            (self.vectors @ self.embed([query["text"]])[0]).argsort(descending=True).tolist()
        )
        fused = {}
        for ranking in (by_words, by_meaning):
            for rank, chunk in enumerate(c for c in ranking if allowed[c]):
                fused[chunk] = fused.get(chunk, 0) + 1 / (60 + rank)
        # Batches of like length waste little on padding.
        top = sorted(
            sorted(fused, key=fused.get, reverse=True)[:TOP], key=lambda c: len(self.chunks[c][1])
        )
        scores = []
        for first in range(0, len(top), 17):
            texts = [self.chunks[c][1] for c in top[first : first + 17]]
            scores += (
                self.reranker(**self.tokens([query["text"]] * len(texts), texts))
                .logits[:, 0]
                .tolist()
            )
        return [
            self.steps[self.chunks[c][0]]["id"]
            for _, c in sorted(zip(scores, top, strict=True), reverse=True)
        ]


def recall_at_10(ranked, query):
    return (
        100
        * len(set(list(dict.fromkeys(ranked))[:10]) & set(query["evidence"]))
        / len(query["evidence"])
    )


def run_ours(args, cases):
    """Each query's recall and seconds. The first is asked twice, to load the model."""
    asked = [(case, query) for case in cases for query in case["queries"]]
    lines = [
        {"scope": c["id"], "peek": True, "top_k": 40, "limit": 40, "budget": 10**6, **q}
        for c, q in asked
    ]
    with tempfile.TemporaryDirectory() as folder:
        bank, queries = ["--bank", f"{folder}/bank.db"], pathlib.Path(folder, "queries.json")
        steps = "\n".join(
            json.dumps({**step, "scope": case["id"]}) for case in cases for step in case["steps"]
        )
        subprocess.run(
            [args.cli, "import", *bank, "-"], input=steps.encode(), check=True, capture_output=True
        )
        queries.write_text(json.dumps(lines[-1:] + lines))
        process = subprocess.Popen(
            [args.cli, "recall", *bank, "--json", "--queries", queries], stdout=subprocess.PIPE
        )
        replies = [(time.monotonic(), json.loads(line)) for line in process.stdout]
    recalls = [
        recall_at_10([h["step"] for h in r["hits"]], q)
        for (_, r), (_, q) in zip(replies[1:], asked, strict=True)
    ]
    return recalls, [b[0] - a[0] for a, b in zip(replies, replies[1:], strict=False)]


def run_peer(args, peer, cases, timed):
    """Each query's recall, and the seconds of those numbered in `timed`."""
    recalls, seconds = [], []
    for case in cases:
        key = hashlib.sha256(json.dumps([args.encoder, args.reranker, case]).encode()).hexdigest()
        file = args.cache / key
        if not file.exists():
            peer.move_to(args.device)
            peer.index(case["steps"])
            torch.save((peer.vectors, [peer.rank(query) for query in case["queries"]]), file)
            peer.move_to("cpu")
        vectors, rankings = torch.load(file)
        peer.index(case["steps"], vectors)
        for query, ranked in zip(case["queries"], rankings, strict=True):
            if len(recalls) in timed:
                start = time.monotonic()
                peer.rank(query)
                seconds.append(time.monotonic() - start)
            recalls.append(recall_at_10(ranked, query))
    return recalls, seconds


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument("--cli", default="build/bin/ocrmem")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--reranker", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("--cache", type=pathlib.Path, default="build/peer-cache")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    peer = Peer(args)
    for file in args.files:
        cases = [json.loads(line) for line in file.open()]
        ours, our_seconds = run_ours(args, cases)
        timed = range(0, len(ours), len(ours) // 12 + 1)
        theirs, seconds = run_peer(args, peer, cases, timed)
        own, other = statistics.median(our_seconds[i] for i in timed), statistics.median(seconds)
        print(
            f"{file.stem}: recall@10 {statistics.fmean(ours):.1f}, peer {statistics.fmean(theirs):.1f}; "
            f"{1000 * own:.0f} ms a query, peer {1000 * other:.0f} ms, {other / own:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
