"""MemoryBank (Zhong et al., 2024): retrieval, under Ebbinghaus's curve of forgetting."""

import math

from tasks.banked import TextRetrieval
from tasks.memory import Setting, count_tokens
from tasks.model import Record

STEPS_IN_A_DAY = 50
ROOM_FOR_CANDIDATES = 16384


class MemoryBank(TextRetrieval):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._traces: dict[
            str, tuple[int, int]
        ] = {}  # A step's strength, and when it was last met.

    def add(self, step: Record) -> None:
        super().add(step)
        self._traces[self.steps[-1]["id"]] = (1, len(self._traces))

    def retention(self, step: str) -> float:
        strength, last_met = self._traces[step]
        return math.exp(-(len(self._traces) - last_met) / STEPS_IN_A_DAY / strength)

    def recall(self, situation: str, shown: int) -> str:
        hits = self.retrieve(situation, shown, ROOM_FOR_CANDIDATES)["hits"]
        text, recalled = "", set()
        for hit in sorted(hits, key=lambda hit: -hit["score"] * self.retention(hit["step"])):
            longer = f"{text}{hit['role']}: {hit['text']}\n"
            if count_tokens(longer) <= self.setting.budget:
                text = longer
                recalled.add(hit["step"])
        for step in recalled:
            self._traces[step] = (self._traces[step][0] + 1, len(self._traces))
        return text
