"""ACON (Kang et al., 2025): a model compresses the history, under a guideline, when it is too long."""

from tasks.memory import Memory, Setting, count_tokens, head, transcript

GUIDELINE = """Compress this history for the agent that will go on with the task. Keep the goal, what has \
been done and how it came out, and what is left. Copy exactly every id, name, path and number that a later \
action may need. Leave out all else. Use at most {words} words."""


class Compression(Memory):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._history, self._taken = "", 0

    def begin(self, episode: str, scope: str) -> None:
        super().begin(episode, scope)
        self._history, self._taken = "", len(self.steps)

    def recall(self, situation: str, shown: int) -> str:
        budget = self.setting.budget
        new = self.older(shown)[self._taken :]
        self._taken += len(new)
        self._history += transcript(new)
        while count_tokens(self._history) > budget:
            part = head(self._history, 4 * budget)
            summary = self.setting.model.ask(GUIDELINE.format(words=budget // 4), part)
            self._history = head(summary, budget // 2) + "\n" + self._history[len(part) :]
        return self._history
