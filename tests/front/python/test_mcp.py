import asyncio
import json
import pathlib
import re
import subprocess

import mcp
import pytest

DOCS = pathlib.Path(__file__).parents[3] / "docs"


def settings_in(page):
    return json.loads(re.search(r"```json\n(.*?)```", (DOCS / page).read_text(), re.S)[1])


@pytest.mark.parametrize("mode, version", [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_with_the_documented_settings(tmp_path, mode, version):
    server = mcp.StdioServerParameters(
        **settings_in("mcp.md")["mcpServers"]["ocrmem"], cwd=tmp_path, env={"HOME": str(tmp_path)}
    )

    async def talk():
        async with mcp.Client(mcp.stdio_client(server), mode=mode) as client:
            assert client.protocol_version == version
            assert len((await client.list_tools()).tools) == 11
            await client.call_tool("remember", {"text": "locker 52", "id": "a"})
            assert (
                "locker 52"
                in (await client.call_tool("recall", {"query": "locker"})).content[0].text
            )
            assert (await client.call_tool("show_page", {"query": "locker"})).content[
                1
            ].type == "image"
            assert (await client.call_tool("read", {"id": "absent"})).is_error

    asyncio.run(talk())


def test_the_documented_hook_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    [[hook]] = (entry["hooks"] for entry in settings_in("agents.md")["hooks"]["UserPromptSubmit"])
    for session, prompt in [("1", "my locker is 52"), ("2", "which locker?")]:
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": session,
            "cwd": str(tmp_path),
            "prompt": prompt,
        }
        reply = subprocess.check_output(
            hook["command"], shell=True, input=json.dumps(event).encode()
        )
    assert "my locker is 52" in json.loads(reply)["hookSpecificOutput"]["additionalContext"]
