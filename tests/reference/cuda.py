"""Holds recall and training with --device cuda to the CPU's results. It needs a GPU."""

import argparse
import json
import pathlib
import subprocess
import sys
import tempfile

FIXTURES = pathlib.Path(__file__).resolve().parents[1] / "fixtures"
CASES = FIXTURES / "sessions.json"
DEEPSEEK = ["--locator", "deepseek", "--model", FIXTURES / "deepseek", "--dtype", "fp32"]


class Check:
    def __init__(self, cli, folder):
        self.cli, self.folder, self.failed = cli, folder, False
        self.case = json.loads(CASES.read_text(encoding="utf-8"))
        self.run("import", "--bank", folder / "bank.db", "-", records=self.case["steps"])

    def run(self, *words, records=()):
        lines = "".join(json.dumps(record) + "\n" for record in records)
        return subprocess.check_output([self.cli, *words], input=lines.encode())

    def recall(self, count, *flags):
        queries = [{"text": query["text"]} for query in self.case["queries"][:count]]
        flags = ["--bank", self.folder / "bank.db", "--json", "--peek", "--queries", "-", *flags]
        return list(map(json.loads, self.run("recall", *flags, records=queries).splitlines()))

    def scores(self, count, *flags):
        """The locator's own, for every box and query."""
        every_box = [
            "--shortlist",
            "none",
            "--threshold",
            "0",
            "--limit",
            "99",
            "--budget",
            "99999",
        ]
        return {
            (number, hit["step"], hit["begin"]): hit["locator_score"]
            for number, result in enumerate(self.recall(count, *every_box, *flags))
            for hit in result["hits"]
        }

    def compare(self, name, tolerance, scores_on):
        cpu, cuda = scores_on("cpu"), scores_on("cuda")
        gap = max(abs(cpu.get(key, 0) - cuda.get(key, 0)) for key in cpu | cuda)
        print(f"{name}: {len(cpu)} scores, at most {gap:.1e} apart", flush=True)
        self.failed |= gap > tolerance

    def trained(self, device, *flags):
        out = self.folder / f"{device}{len(flags)}"
        self.run("train", "--device", device, "--out", out, *flags, CASES)
        return out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", default="build/bin/ocrmem")
    with tempfile.TemporaryDirectory() as folder:
        check = Check(parser.parse_args().cli, pathlib.Path(folder))
        adapter = ["--adapter", FIXTURES / "deepseek/adapter"]
        check.compare("compact", 1e-3, lambda on: check.scores(30, "--device", on))
        check.compare(
            "deepseek", 1e-3, lambda on: check.scores(3, *DEEPSEEK, *adapter, "--device", on)
        )

        def after_training(device):
            tuned = check.trained(device, *DEEPSEEK, "--epochs", "1", "--learning-rate", "1e-3")
            return check.scores(3, *DEEPSEEK, "--adapter", tuned)

        check.compare("deepseek, trained there", 1e-3, after_training)

        cpu, cuda = (check.recall(30, "--device", on) for on in ("cpu", "cuda"))
        same = sum(a["text"] == b["text"] for a, b in zip(cpu, cuda, strict=True))
        print(f"the default: {same} of {len(cpu)} blocks are the same", flush=True)

        model = check.trained("cuda", "--epochs", "40")
        found = check.recall(24, "--model", model, "--shortlist", "none", "--top-k", "1")
        right = sum(
            result["hits"][0]["step"] in query["evidence"]
            for result, query in zip(found, check.case["queries"], strict=False)
        )
        print(
            f"a new compact model, trained there: {right} of {len(found)} of its queries are fitted"
        )
        sys.exit(check.failed or same < len(cpu) - 1 or right < len(found) / 2)


if __name__ == "__main__":
    main()
