"""ACON (Kang et al., 2025): a model compresses the history, under a guideline, when it is too long."""

from tasks.memory import Memory, Setting, count_tokens, head, transcript

# Without a form to fill, and after the history, a small model repeats that history or goes on with it.
GUIDELINE = """Write brief notes on the history above, for the agent that will go on with the task. Use at \
most {words} words, in this form:
Ids, names and paths: (copy each exactly)
Goal:
Done:
Left to do:"""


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
            prompt = f"{part}\n\n{GUIDELINE.format(words=budget // 4)}"
            summary = self.setting.model.ask("Summarise what you are given.", prompt)
            self._history = head(summary, budget // 2) + "\n" + self._history[len(part) :]
        return self._history
