"""An agent of each real framework, with our adapter and a function in place of the model.

The function is given the prompt, as pairs of a role and a text, and returns a text or a `Call`.
"""

import asyncio
import dataclasses
import json
import uuid

import agents
import langchain.agents
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from openai.types import responses

from ocrmem.langchain import MemoryMiddleware
from ocrmem.openai_agents import AgentMemory


@dataclasses.dataclass
class Call:
    argument: str
    text: str = ""
    id: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)
    tool: str = "tool"
    name: str = "argument"


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content if isinstance(content, str) else ""


class LangChainModel(BaseChatModel):
    script: object
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        move = self.script(
            [
                (m["role"], text_of(m["content"]) + json.dumps(m.get("tool_calls", "")).strip('"'))
                for m in convert_to_openai_messages(messages)
            ]
        )
        if isinstance(move, Call):
            call = {"name": move.tool, "args": {move.name: move.argument}, "id": move.id}
            reply = AIMessage(move.text, tool_calls=[call])
        else:
            reply = AIMessage(move)
        return ChatResult(generations=[ChatGeneration(message=reply)])


class LangChain:
    def __init__(self, bank, script, tool=None, checkpointer=None, **options):
        memory = MemoryMiddleware(bank, scope=lambda config, context: context["scope"], **options)
        self.graph = langchain.agents.create_agent(
            LangChainModel(script=script),
            [tool] if tool else [],
            middleware=[memory],
            checkpointer=checkpointer,
        )

    def _arguments(self, messages, scope="default", thread="t"):
        config = {"configurable": {"thread_id": thread} if thread else {}, "recursion_limit": 999}
        return {"input": {"messages": messages}, "config": config, "context": {"scope": scope}}

    def run(self, messages, **names):
        return self.graph.invoke(**self._arguments(messages, **names))["messages"][-1].text

    async def arun(self, messages, **names):
        return (await self.graph.ainvoke(**self._arguments(messages, **names)))["messages"][-1].text


def said(text):
    content = [responses.ResponseOutputText(type="output_text", text=text, annotations=[])]
    return responses.ResponseOutputMessage(
        id=uuid.uuid4().hex, type="message", role="assistant", status="completed", content=content
    )


class AgentsSdkModel(agents.Model):
    stream_response = None

    def __init__(self, script):
        self.script = script
        self.inputs = []

    async def get_response(self, system_instructions, input, *arguments, **options):
        self.inputs.append(input)
        prompt = [
            (
                item.get("role") or ("tool" if "output" in item else "assistant"),
                text_of(item.get("content") or item.get("output") or item.get("arguments")),
            )
            for item in input
        ]
        await asyncio.sleep(0)
        move = self.script(prompt)
        if isinstance(move, Call):
            call = responses.ResponseFunctionToolCall(
                type="function_call",
                call_id=move.id,
                name=move.tool,
                arguments=json.dumps({move.name: move.argument}),
            )
            items = [said(move.text)] * bool(move.text) + [call]
        else:
            items = [said(move)]
        return agents.ModelResponse(items, agents.Usage(), uuid.uuid4().hex)


class AgentsSdk:
    def __init__(self, bank, script, tool=None, **options):
        self.memory = AgentMemory(
            bank, scope=lambda run: run["scope"], episode=lambda run: run["thread"], **options
        )
        self.model = AgentsSdkModel(script)
        tools = [agents.function_tool(tool), *self.memory.tools] if tool else []
        self.agent = agents.Agent(name="clerk", model=self.model, tools=tools)

    def run(self, messages, **names):
        return asyncio.run(self.arun(messages, **names))

    async def arun(self, messages, scope="default", thread="t", **options):
        result = await agents.Runner.run(
            self.agent,
            messages,
            context={"scope": scope, "thread": thread},
            hooks=self.memory,
            run_config=agents.RunConfig(
                call_model_input_filter=self.memory.filter, tracing_disabled=True
            ),
            max_turns=999,
            **options,
        )
        return result.final_output
