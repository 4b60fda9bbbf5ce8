"""Memory for LangChain and LangGraph agents."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.runtime import get_runtime

from ocrmem._conversation import Conversation, Message
from ocrmem._names import name_for_call
from ocrmem._window import Speaker, Window
from ocrmem.bank import MemoryBank

# A name, or a function of the call's config and its runtime context.
_Scope = str | Callable[[RunnableConfig, Any], object]

_SPEAKERS = {
    "system": Speaker.SYSTEM,
    "developer": Speaker.SYSTEM,
    "ai": Speaker.MODEL,
    "assistant": Speaker.MODEL,
    "tool": Speaker.TOOL,
    "function": Speaker.TOOL,
}


class _State(AgentState[Any], total=False):  # type: ignore[call-arg,unused-ignore]
    ocrmem_run: Annotated[str, PrivateStateAttr]


def _speaker(message: BaseMessage) -> Speaker:
    kind = getattr(message, "role", message.type)
    return _SPEAKERS.get(kind.lower().removesuffix("messagechunk"), Speaker.USER)


def _fields(message: BaseMessage) -> dict[str, Any]:
    names = "type", "role", "name", "content"
    fields = {name: getattr(message, name) for name in names if hasattr(message, name)}
    if isinstance(message, ToolMessage):
        return fields | {"tool_call_id": message.tool_call_id, "status": message.status}
    if not isinstance(message, AIMessage):
        return fields
    calls = [
        {**call, "args": json.dumps(call["args"], ensure_ascii=False, default=str)}
        for call in message.tool_calls
    ]
    calls += [{**call, "name": call["name"] or "unnamed"} for call in message.invalid_tool_calls]
    return fields | {"tool_calls": calls, "additional_kwargs": message.additional_kwargs}


def _with_block(messages: list[AnyMessage], block: str) -> list[AnyMessage]:
    """It opens a copy of the newest message. Some servers refuse a second one of the user's, and
    a small model acts on what it read last."""
    for index in reversed(range(len(messages))):
        speaker, content = _speaker(messages[index]), messages[index].content
        if speaker not in (Speaker.USER, Speaker.TOOL):
            continue
        if isinstance(content, str):
            content = f"{block}\n{content}"
        else:
            # Anthropic wants a message's results before any text.
            results = sum(isinstance(p, dict) and p.get("type") == "tool_result" for p in content)
            content = [*content[:results], {"type": "text", "text": block}, *content[results:]]
        joined = messages[index].model_copy(update={"content": content})
        return [*messages[:index], joined, *messages[index + 1 :]]
    return messages


class MemoryMiddleware(AgentMiddleware[_State, Any]):
    """Stores each step, and shows the model its last `keep` messages with evidence from the rest.

    The episode is the run's `thread_id`, or else `episode`, or else the run's own. Older messages
    leave the prompt `batch` at a time, by default twice `keep`. With `keep=None` none does.
    """

    state_schema = _State

    def __init__(
        self,
        bank: MemoryBank,
        *,
        scope: _Scope = "default",
        episode: str | None = None,
        keep: int | None = 8,
        batch: int | None = None,
        budget: int = 1024,
        other_episodes: bool = False,
    ) -> None:
        super().__init__()
        self._bank = bank
        self._scope = scope
        self._episode = episode
        self._window = Window(keep, batch)
        self._budget = budget
        self._other_episodes = other_episodes

    def _conversation(self, state: Any, runtime: Any) -> Conversation:
        config = ensure_config()
        scope = name_for_call("scope", self._scope, config, getattr(runtime, "context", None))
        thread = config["configurable"].get("thread_id")
        if episode := self._episode if thread in (None, "") else str(thread):
            return Conversation(self._bank, scope, episode)
        return Conversation(self._bank, scope, state.get("ocrmem_run") or _new_run(), nameless=True)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        conversation = self._conversation(request.state, request.runtime)
        messages = _read(request.messages)
        ids = conversation.store(messages)
        shown = self._window.shown([message.speaker for message in messages])
        prompt = [request.messages[index] for index in shown]
        block = conversation.evidence(ids, shown, self._budget, self._other_episodes)
        return request.override(messages=_with_block(prompt, block) if block else prompt)

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return {"ocrmem_run": _new_run()}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_memory(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._with_memory, request))

    def after_agent(self, state: Any, runtime: Any) -> None:
        conversation = self._conversation(state, runtime)
        messages = _read(state["messages"])
        conversation.store(messages, replies=sum(m.speaker is Speaker.MODEL for m in messages[-1:]))

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)


def _current_context() -> Any:
    try:
        return get_runtime().context
    except (RuntimeError, KeyError, AttributeError):  # Each says that no graph is running.
        return None


def _new_run() -> str:
    return f"run-{uuid.uuid4().hex[:16]}"


def _read(messages: Sequence[BaseMessage]) -> list[Message]:
    return [Message(_speaker(message), _fields(message)) for message in messages]


class MemoryRetriever(BaseRetriever):
    """A document for each hit, best first."""

    bank: MemoryBank
    scope: _Scope = "default"
    budget: int | None = None
    top_k: int | None = None

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return BaseRetriever.invoke(self._for_call(config), input, config, **kwargs)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await BaseRetriever.ainvoke(self._for_call(config), input, config, **kwargs)

    def _for_call(self, given: RunnableConfig | None) -> "MemoryRetriever":
        """A copy whose scope is a name, since the search itself is not given the config."""
        scope = name_for_call("scope", self.scope, ensure_config(given), _current_context())
        return self.model_copy(update={"scope": scope})

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        scope = name_for_call("scope", self.scope)
        recall = self.bank.recall(query, scope=scope, budget=self.budget, top_k=self.top_k)
        return [
            Document(
                hit.text,
                metadata={
                    k: getattr(hit, k) for k in ("step", "episode", "role", "begin", "end", "score")
                },
            )
            for hit in recall.hits
        ]
