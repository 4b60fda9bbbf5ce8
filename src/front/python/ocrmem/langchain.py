"""Memory for LangChain and LangGraph agents."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools import ToolRuntime
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.runtime import get_runtime

from ocrmem._adapters import TOOL_PREFIX, Keep, context_for, name_for_call
from ocrmem.bank import MemoryBank
from ocrmem.context import Context, Prompt

# A name, or a function of the call's config and its runtime context.
_Scope = str | Callable[[RunnableConfig, Any], object]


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
    extras = dict(message.additional_kwargs)
    if "thinking_blocks" in extras:
        fields["thinking_blocks"] = extras.pop("thinking_blocks")
    return fields | {"tool_calls": calls, "additional_kwargs": extras}


def _changed(message: BaseMessage, fields: dict[str, Any]) -> Any:
    extras = {k: v for k, v in message.additional_kwargs.items() if k != "thinking_blocks"}
    return message.model_copy(update={"content": fields["content"], "additional_kwargs": extras})


class MemoryMiddleware(AgentMiddleware[Any, Any]):
    """Stores each step, folds the prompt when that pays or `limit` demands it, and gives the model
    tools to get back what was folded.

    The episode is the run's `thread_id`, or else `episode`, or else is told from the messages.
    """

    def __init__(
        self,
        bank: MemoryBank,
        *,
        scope: _Scope = "default",
        episode: str | None = None,
        limit: int | None = None,
        keep: Keep = "auto",
        batch: int | None = None,
        budget: int = 1024,
        other_episodes: bool = False,
    ) -> None:
        super().__init__()
        self._context = context_for(bank, limit, keep, batch, budget, other_episodes)
        self._scope = scope
        self._episode = episode
        described = {tool["name"]: tool["description"] for tool in Context.tools("responses")}

        def read(id: str, runtime: ToolRuntime[Any, Any], offset: int = 0) -> str:
            return self._call_tool("read", runtime, id=id, offset=offset)

        def recall(query: str, runtime: ToolRuntime[Any, Any]) -> str:
            return self._call_tool("recall", runtime, query=query)

        functions: dict[str, Callable[..., str]] = {"read": read, "recall": recall}
        self.tools = [
            StructuredTool.from_function(each, name=TOOL_PREFIX + name, description=described[name])
            for name, each in functions.items()
        ]

    def _prepare(
        self, messages: Sequence[BaseMessage], runtime: Any, peek: bool = True, **rest: object
    ) -> Prompt:
        config = ensure_config()
        thread = config["configurable"].get("thread_id")
        return self._context.prepare(
            {"messages": [_fields(message) for message in messages], **rest},
            scope=name_for_call("scope", self._scope, config, getattr(runtime, "context", None)),
            episode=self._episode if thread in (None, "") else str(thread),
            peek=peek,
        )

    def _call_tool(self, name: str, runtime: Any, **arguments: object) -> str:
        prompt = self._prepare(runtime.state["messages"], runtime)
        return self._context.call_tool(prompt, name, arguments)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        # A model that was given no tools may not be able to take any.
        has_own = any(all(tool is not ours for ours in self.tools) for tool in request.tools)
        tools = request.tools if has_own else []
        prompt = self._prepare(
            request.messages,
            request.runtime,
            peek=False,
            system=request.system_message and request.system_message.content,
            tools=[t if isinstance(t, dict) else convert_to_openai_tool(t) for t in tools] or None,
        )
        messages = [
            HumanMessage(fields["content"])
            if index < 0
            else _changed(request.messages[index], fields)
            if is_changed
            else request.messages[index]
            for fields, (index, is_changed) in zip(
                prompt.messages, prompt._own.sources, strict=True
            )
        ]
        return request.override(messages=messages, tools=tools)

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
        messages = state["messages"]
        asked = len(messages) - sum(isinstance(last, AIMessage) for last in messages[-1:])
        prompt = self._prepare(messages[:asked], runtime)
        self._context.record(prompt, [_fields(reply) for reply in messages[asked:]])

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)


def _current_context() -> Any:
    try:
        return get_runtime().context
    except (RuntimeError, KeyError, AttributeError):  # Each says that no graph is running.
        return None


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
