"""Agent Workflow Memory (Wang et al., 2024): workflows induced from the runs that succeeded."""

from tasks.memory import Memory, Setting, head, transcript

INDUCE = """In the run above, an agent did its task well. Write down the routines in it that other \
tasks could reuse. Give each a line that says what it is for, and then its actions in order. Replace \
every value that is particular to this run with a {name} in braces. Use at most 100 words."""
TOKENS_OF_A_STEP = 60


class Workflows(Memory):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._workflows: list[str] = []  # The newest first. They hold no values, so pass any scope.

    def end(self, succeeded: bool) -> None:
        if succeeded:
            run = [s for s in self.steps if s["episode"] == self.episode and s["role"] != "tool"]
            text = transcript(s | {"text": head(s["text"], TOKENS_OF_A_STEP)} for s in run)
            prompt = f"<run>\n{head(text, 4 * self.setting.budget)}</run>\n\n{INDUCE}"
            self._workflows.insert(0, self.setting.model.ask("Find the routines in a run.", prompt))

    def recall(self, situation: str, shown: int) -> str:
        if not self._workflows:
            return ""
        return (
            head("\n".join(["Workflows that worked:", *self._workflows]), self.setting.budget)
            + "\n"
        )
