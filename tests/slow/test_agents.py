"""The real Claude Code and the real Codex, in an empty home, after one setup."""

import json
import os
import subprocess
import time

import pytest
from scripted_claude import CLAUDE, ask
from scripted_codex import CODEX, approve_hooks, ask_codex


class User:
    def __init__(self, root):
        self.root, self.home = root, root / "home"
        self.home.mkdir()
        for project in "shop", "depot":
            (root / project / "api").mkdir(parents=True)
            self.run("git", "init", "-q", within=project)

    def run(self, *command, within="shop", check=True):
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        return subprocess.run(
            command,
            cwd=self.root / within,
            env=variables,
            text=True,
            stdout=subprocess.PIPE,
            check=check,
        ).stdout

    def claude(self, prompt, within="shop", replies=(), *flags):
        return json.dumps(
            ask(prompt, replies, self.root / within, self.home, *flags)[-1]["messages"]
        )

    def codex(self, prompt, within="shop", moves=()):
        return json.dumps(ask_codex(prompt, moves, self.root / within, self.home)[-1]["input"])

    def faults(self):
        return [
            each["what"]
            for each in json.loads(self.run("ocrmem", "doctor", "--json", check=False))["faults"]
        ]


@pytest.fixture
def user(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for program in CLAUDE, CODEX:
        (tmp_path / "bin" / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return User(tmp_path)


def test_a_fact_told_to_one_reaches_the_other_in_that_project_alone(user):
    user.run("ocrmem", "setup")
    assert user.faults() == []
    time.sleep(2)  # The record has whole seconds.

    user.codex("The freight lift takes at most 640 kg.", "shop/api")
    assert user.faults() == ["codex has run without calling the hook"]
    assert "640 kg" in user.claude("how much does the freight lift take?"), "from its log"

    approve_hooks(user.home)
    user.claude("The label printer is on port 9107.")
    question = "which port is the label printer on?"
    assert "9107" in user.codex(question, "shop/api")
    elsewhere = user.codex(question, "depot", [("mcp__ocrmem.grep", {"text": "port 91"})])
    assert "Nothing was found" in elsewhere and "9107" not in elsewhere
    assert "640 kg" not in user.claude("how much does the freight lift take?", "depot")
    found = user.codex("ok", "shop", [("mcp__ocrmem.grep", {"text": "at most"})])
    assert "640 kg" in json.dumps(json.loads(found)[-1])

    assert user.faults() == []
    assert user.run("git", "status", "--short") == ""
    user.run("ocrmem", "import", user.home / ".codex/sessions", user.home / ".claude/projects")
    for fact in "9107", "640 kg":
        assert len(user.run("ocrmem", "grep", fact).splitlines()) == 1


def test_the_doctor_finds_five_faults_and_removing_restores_the_settings(user):
    user.claude("hello")
    settings, config = user.home / ".claude/settings.json", user.home / ".codex/config.toml"
    config.parent.mkdir()
    settings.write_text('{\n\t"model": "sonnet"\n}\n')
    config.write_text('# Mine.\nmodel_reasoning_effort = "low" # Cheap.\n')
    files = [settings, config, user.home / ".claude.json", user.home / ".codex/hooks.json"]
    before = [file.exists() and file.read_bytes() for file in files]
    user.run("ocrmem", "setup")

    for file, old, new, words in [
        (settings, "/ocrmem hook", "/gone/ocrmem hook", "is not there"),
        (settings, '"model"', '"disableAllHooks": true, "model"', "switched off"),
        (config, "[mcp_servers.ocrmem]", "[mcp_servers.other]", "MCP server is gone"),
        (files[3], "{", "{{", "hooks.json"),
        (
            user.home / ".local/share/ocrmem/claude-code.db",
            "SQLite",
            "Broken",
            "not an ocrmem bank",
        ),
    ]:
        sound = file.read_bytes()
        file.write_bytes(sound.replace(old.encode(), new.encode()))
        assert [words in fault for fault in user.faults()] == [True]
        file.write_bytes(sound)
    assert user.faults() == []

    user.run("ocrmem", "setup", "--remove")
    assert [file.exists() and file.read_bytes() for file in files] == before


def test_one_projects_hook_runs_in_its_folders_and_worktrees(user):
    user.run(
        "git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-qm", "a"
    )
    user.run("git", "worktree", "add", "-q", "../branch")
    user.run("ocrmem", "setup", "claude-code", within="shop/api")
    recall = ("mcp__ocrmem__grep", {"text": "said in"})
    for place in "shop/api", "branch", "depot":
        user.claude(f"said in {place}", place)
    assert [line.split(":")[2] for line in user.run("ocrmem", "grep", "said").splitlines()] == [
        "said in shop/api",
        "said in branch",
    ]
    assert user.run("ocrmem", "list", within="depot") == ""
    for place in "shop/api", "branch":
        sent = json.loads(user.claude("ok", place, [[recall]], "--allowedTools", recall[0]))
        assert "said in branch" in json.dumps(sent[2:])
    assert user.run("git", "status", "--short") == ""
