"""Memory for the OpenAI Agents SDK."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from typing import Any

from agents import FunctionTool, ItemHelpers, RunHooks
from agents.run import CallModelData, ModelInputData

from ocrmem._adapters import TOOL_PREFIX, Keep, context_for, name_for_call
from ocrmem.bank import MemoryBank
from ocrmem.context import Context, Prompt

# A name, or a function of the run's context.
_Name = str | Callable[[Any], object]

_MAX_RUNS = 256


def _without_resent(items: Sequence[Any]) -> list[Any]:
    """With `previous_response_id` or a conversation, an output comes without its call. The SDK does
    not know that a message was sent if a block was joined to it, and offers it again before that."""
    kinds = [str(item.get("type")) for item in items]
    first = next((i for i, kind in enumerate(kinds) if kind.endswith("_call_output")), 0)
    is_resent = all(item.get("role") == "user" for item in items[:first])
    return list(items[first:] if is_resent else items)


class AgentMemory(RunHooks[Any]):
    """Stores each step, and folds the prompt when that pays or `limit` demands it.

    Pass it as the run's `hooks`, and its `filter` as `RunConfig.call_model_input_filter`. Give the
    agent its `tools`, with which the model gets back what was folded.
    """

    def __init__(
        self,
        bank: MemoryBank,
        *,
        episode: _Name,
        scope: _Name = "default",
        limit: int | None = None,
        keep: Keep = "auto",
        batch: int | None = None,
        budget: int = 1024,
        other_episodes: bool = False,
    ) -> None:
        self._context = context_for(bank, limit, keep, batch, budget, other_episodes)
        self._scope = scope
        self._episode = episode
        self._prompts: dict[tuple[str, str], Prompt] = {}  # The last of each run that is going on.
        self._lock = threading.Lock()
        self.tools = [self._bind(tool) for tool in Context.tools("responses")]

    def _bind(self, tool: dict[str, Any]) -> FunctionTool:
        async def call(context: Any, arguments: str) -> str:
            prompt = self._last_prompt(context.context)
            return await asyncio.to_thread(self._context.call_tool, prompt, tool["name"], arguments)

        name = TOOL_PREFIX + tool["name"]
        return FunctionTool(
            name, tool["description"], tool["parameters"], call, strict_json_schema=False
        )

    def _names(self, context: Any) -> tuple[str, str]:
        return (
            name_for_call("scope", self._scope, context),
            name_for_call("episode", self._episode, context),
        )

    def _last_prompt(self, context: Any) -> Prompt:
        scope, episode = names = self._names(context)
        return self._prompts.get(names) or self._context.prepare([], scope=scope, episode=episode)

    async def filter(self, data: CallModelData[Any]) -> ModelInputData:
        scope, episode = names = self._names(data.context)
        instructions = data.model_data.instructions
        tools = [
            [tool.name, tool.description, tool.params_json_schema]
            for tool in data.agent.tools
            if isinstance(tool, FunctionTool)
        ]
        items = _without_resent(data.model_data.input)
        request = {"input": items, "instructions": instructions, "tools": tools or None}
        prompt = await asyncio.to_thread(
            self._context.prepare, request, scope=scope, episode=episode
        )
        with self._lock:
            self._prompts.pop(names, None)
            self._prompts[names] = prompt
            if len(self._prompts) > _MAX_RUNS:  # Runs that failed.
                del self._prompts[next(iter(self._prompts))]
        return ModelInputData(input=prompt.messages, instructions=instructions)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        prompt = self._last_prompt(context.context)
        await asyncio.to_thread(self._context.record, prompt, response.to_input_items())

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        """An output that ends the run never reaches the filter."""
        call = getattr(context, "tool_call", None)
        if call is not None and agent.tool_use_behavior != "run_llm_again":
            scope, episode = self._names(context.context)
            output = [ItemHelpers.tool_call_output_item(call, result)]
            await asyncio.to_thread(self._context.prepare, output, scope=scope, episode=episode)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        with self._lock:
            self._prompts.pop(self._names(context.context), None)
