"""Memory for the OpenAI Agents SDK."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from agents import ItemHelpers, RunHooks
from agents.run import CallModelData, ModelInputData

from ocrmem._conversation import Conversation, Message
from ocrmem._names import name_for_call
from ocrmem._window import Speaker, Window
from ocrmem.bank import MemoryBank

# A name, or a function of the run's context.
_Name = str | Callable[[Any], object]

# Like instructions, these hold for the rest of the run.
_STANDING = {"compaction", "configuration_update", "mcp_list_tools"}
_OUTPUTS_OF_TEXT = {"function_call_output", "custom_tool_call_output"}


def _kind(item: Any) -> str:
    return str(item.get("type") or ("message" if "role" in item else "item_reference"))


def _speaker(item: Any) -> Speaker:
    kind = _kind(item)
    if item.get("role") in ("system", "developer") or kind in _STANDING:
        return Speaker.SYSTEM
    if item.get("role") == "user":
        return Speaker.USER
    is_result = kind.endswith("_call_output") or kind == "mcp_approval_response"
    return Speaker.TOOL if is_result else Speaker.MODEL


def _fields(item: Any) -> dict[str, Any]:
    """Puts each kind of output where a function's is."""
    kind = _kind(item)
    if kind == "shell_call_output" and isinstance(runs := item.get("output"), list):
        streams = [run.get(stream) for run in runs for stream in ("stdout", "stderr")]
        return {
            **item,
            "output": [{"type": "text", "text": text} for text in streams if text],
            "is_error": any(run.get("outcome", {}).get("exit_code") != 0 for run in runs),
        }
    if kind == "program":
        return {**item, "type": "program_call"}
    if kind == "program_output":
        return {**item, "output": item.get("result")}
    if item.get("status") == "failed" or item.get("error"):
        return {**item, "is_error": True}
    return dict(item)


def _read(items: Sequence[Any]) -> list[Message]:
    return [Message(_speaker(item), _fields(item)) for item in items]


def _with_block(items: list[Any], block: str) -> list[Any]:
    """It opens a copy of the newest item. Some servers refuse a second message of the user's, and
    a small model acts on what it read last."""
    last = items[-1]
    is_users = _speaker(last) is Speaker.USER
    if not is_users and _kind(last) not in _OUTPUTS_OF_TEXT:
        if _speaker(last) is Speaker.SYSTEM and len(items) > 1:
            return [*_with_block(items[:-1], block), last]
        return [*items, {"role": "user", "content": block}]
    field = "content" if is_users else "output"
    content = last[field]
    if isinstance(content, str):
        content = f"{block}\n{content}"
    else:
        content = [{"type": "input_text", "text": block}, *content]
    return [*items[:-1], {**last, field: content}]


def _continues_on_server(items: Sequence[Any]) -> bool:
    """With `previous_response_id` or a conversation, an output comes without its call."""
    speakers = {_speaker(item) for item in items}
    return Speaker.TOOL in speakers and Speaker.MODEL not in speakers


class AgentMemory(RunHooks[Any]):
    """Stores each step, and shows the model its last `keep` items with evidence from the rest.

    Pass it as the run's `hooks`, and its `filter` as `RunConfig.call_model_input_filter`. Older
    items leave the prompt `batch` at a time, by default twice `keep`. With `keep=None` none does.
    """

    def __init__(
        self,
        bank: MemoryBank,
        *,
        episode: _Name,
        scope: _Name = "default",
        keep: int | None = 8,
        batch: int | None = None,
        budget: int = 1024,
        other_episodes: bool = False,
    ) -> None:
        self._bank = bank
        self._scope = scope
        self._episode = episode
        self._window = Window(keep, batch)
        self._budget = budget
        self._other_episodes = other_episodes

    def _conversation(self, context: Any) -> Conversation:
        scope = name_for_call("scope", self._scope, context)
        return Conversation(self._bank, scope, name_for_call("episode", self._episode, context))

    def _with_memory(self, items: list[Any], conversation: Conversation) -> list[Any]:
        messages = _read(items)
        if _continues_on_server(items):
            # The server has the whole history. The SDK does not know that a message was sent if a
            # block was joined to it, and offers it again.
            sent = [m.speaker is Speaker.USER and conversation.knows(m) for m in messages]
            conversation.store(
                [m for m, is_sent in zip(messages, sent, strict=True) if not is_sent]
            )
            return [item for item, is_sent in zip(items, sent, strict=True) if not is_sent]
        ids = conversation.store(messages)
        shown = self._window.shown([message.speaker for message in messages])
        prompt = [items[index] for index in shown]
        block = conversation.evidence(ids, shown, self._budget, self._other_episodes)
        return _with_block(prompt, block) if block else prompt

    async def filter(self, data: CallModelData[Any]) -> ModelInputData:
        conversation = self._conversation(data.context)
        items = await asyncio.to_thread(self._with_memory, data.model_data.input, conversation)
        return ModelInputData(input=items, instructions=data.model_data.instructions)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        conversation = self._conversation(context.context)
        replies = _read(response.to_input_items())
        await asyncio.to_thread(conversation.store, replies, len(replies))

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        """An output that ends the run never reaches the filter."""
        call = getattr(context, "tool_call", None)
        if call is not None and agent.tool_use_behavior != "run_llm_again":
            output = Message(Speaker.TOOL, ItemHelpers.tool_call_output_item(call, result))
            await asyncio.to_thread(self._conversation(context.context).store, [output])
