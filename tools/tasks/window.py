"""The text just before the prompt's own steps, as much as fits."""

from tasks.memory import Memory, tail, transcript


class Window(Memory):
    def recall(self, situation: str, shown: int) -> str:
        budget = self.setting.budget
        return tail(transcript(self.older(shown)[-budget:]), budget)
