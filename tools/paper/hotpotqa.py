"""Prints a split of HotpotQA's distractor setting (Yang et al., 2018; CC BY-SA 4.0) as cases."""

import json
import sys
from typing import Any

import huggingface_hub
from pyarrow import parquet

REPOSITORY, REVISION = "hotpotqa/hotpot_qa", "1908d6afbbead072334abe2965f91bd2709910ab"
FILES = {
    "train": ["train-00000-of-00002", "train-00001-of-00002"],
    "dev": ["validation-00000-of-00001"],
}


def case_of(row: dict[str, Any]) -> dict[str, Any]:
    facts = set(
        zip(row["supporting_facts"]["title"], row["supporting_facts"]["sent_id"], strict=True)
    )
    steps: list[dict[str, str]] = []
    evidence = []
    for title, sentences in zip(row["context"]["title"], row["context"]["sentences"], strict=True):
        for number, text in enumerate(sentences):
            steps.append(
                {"id": f"s{len(steps)}", "episode": title, "role": "document", "text": text}
            )
            if (title, number) in facts:
                evidence.append(steps[-1]["id"])
    query = {"text": row["question"], "answer": row["answer"], "evidence": evidence}
    return {"id": row["id"], "steps": steps, "queries": [query]}


if __name__ == "__main__":
    for name in FILES[sys.argv[1]]:
        try:
            file = huggingface_hub.hf_hub_download(
                REPOSITORY, f"distractor/{name}.parquet", repo_type="dataset", revision=REVISION
            )
        except OSError as error:
            sys.exit(f"cannot download {REPOSITORY}: {error}")
        for batch in parquet.ParquetFile(file).iter_batches(1024):
            for row in batch.to_pylist():
                print(json.dumps(case_of(row)))
