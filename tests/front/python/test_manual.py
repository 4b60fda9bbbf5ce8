"""Runs the commands in the README's and the manual's `console` blocks, and compares what they print."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

ROOT = pathlib.Path(__file__).parents[3]
PAGES = [
    ROOT / "README.md",
    ROOT / "models/README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
]
# So that no command reaches the settings of whoever runs the tests.
NO_AGENTS = dict.fromkeys(
    re.findall(r'folder_named_by\("(\w+)"', (ROOT / "src/front/setup/agents.cpp").read_text()), ""
) | {"CLAUDE_PROJECT_DIR": ""}


def examples_in(page):
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            yield example.split("\n", 1)


def make_home(folder):
    """A user's, with one Claude Code session and the repository's examples."""
    (folder / "examples").symlink_to(ROOT / "examples")
    project = folder / ".claude/projects/my-api"
    project.mkdir(parents=True)
    shutil.copy(ROOT / "examples/logs/claude-code.jsonl", project)


def run(command, home):
    variables = os.environ | NO_AGENTS | {"HOME": str(home), "TZ": "UTC"}
    variables.pop("OCRMEM_BANK", None)
    printed = subprocess.run(
        f"exec 2>&1; {command}", shell=True, cwd=home, env=variables, capture_output=True, text=True
    ).stdout
    return re.sub(r"(?m)^\d+ of \d+ \w+\n", "", printed)  # Progress, on a slow machine.


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{p.name}" for p in PAGES[3:] if any(examples_in(p)))]
)
def test_each_command_prints_what_is_shown(page, tmp_path):
    make_home(tmp_path)
    examples = list(examples_in(ROOT / page))
    assert examples
    for command, shown in examples:
        assert run(command, tmp_path).rstrip() == shown.rstrip(), command


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, (page, file, anchor)
