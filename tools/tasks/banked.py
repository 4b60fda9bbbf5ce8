"""The two memories that are `ocrmem recall`: text retrieval over whole boxes, and ours."""

import json
import subprocess

from tasks.memory import Memory, Setting
from tasks.model import Record


class Banked(Memory):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._unstored: list[Record] = []

    def add(self, step: Record) -> None:
        super().add(step)
        self._unstored.append(self.steps[-1])

    def search(self, query: str, budget: int, *flags: str) -> Record:
        if self._unstored:
            self._run("import", "-", text="\n".join(map(json.dumps, self._unstored)))
            self._unstored = []
        common = ["--peek", "--json", f"--scope={self.scope}", f"--budget={budget}"]
        return dict(json.loads(self._run("recall", *common, *flags, text=query)))

    def _run(self, verb: str, *flags: str, text: str) -> str:
        command = [self.setting.args.cli, verb, "--bank", self.setting.folder / "bank.db", *flags]
        return subprocess.check_output(command, input=text, encoding="utf-8")


class TextRetrieval(Banked):
    def retrieve(self, situation: str, shown: int, budget: int) -> Record:
        if not self.older(shown):
            return {"text": "", "hits": []}
        flags = ["--top-k=20", "--scorer=boxes", f"--locator={self.setting.args.text_locator}"]
        flags += [f"--before={self.steps[-shown]['id']}"] if shown else []
        return self.search(situation, budget, *flags, "-")

    def recall(self, situation: str, shown: int) -> str:
        return str(self.retrieve(situation, shown, self.setting.budget)["text"])


class Optical(Banked):
    def recall(self, situation: str, shown: int) -> str:
        if not self.older(shown):
            return ""
        flags = [f"--window={shown}", f"--asker={self.episode}"] if shown else ["--top-k=20", "-"]
        flags.insert(0, f"--locator={self.setting.args.locator}")
        return str(self.search(situation, self.setting.budget, *flags)["text"])
