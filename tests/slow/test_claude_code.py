import collections
import json
import os
import subprocess

from provider import Provider, gateway
from scripted_claude import ask, run_claude


def test_a_fact_reaches_the_next_session_and_nothing_is_stored_twice(tmp_path):
    home, project = tmp_path / "home", tmp_path / "shop"
    home.mkdir()
    project.mkdir()

    def ocrmem(*arguments):
        variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return subprocess.check_output(
            ["ocrmem", *arguments], cwd=project, env=variables, text=True
        )

    def sent(prompt, replies, *flags):
        return json.dumps(ask(prompt, replies, project, home, *flags)[-1]["messages"])

    def stored():
        steps = map(json.loads, ocrmem("list", "--json").splitlines())
        return collections.Counter(
            (s["episode"], s["role"], s.get("call_id") or s["text"].strip())
            for s in steps
            if s["role"] != "injected"
        )

    sent("The freight lift takes at most 640 kg.", [["Noted."]])
    assert "2 added" in ocrmem("setup", "claude-code")

    (project / "printer.txt").write_text("The label printer is on port 9107.\n")
    calls = [("Bash", {"command": command}) for command in ["cat printer.txt", "cat absent"]]
    sent("look up the label printer", [["Looking.", *calls], ["Done."]], "--allowedTools", "Bash")

    assert "9107" in sent("which port is the label printer on?", [["I know."]])
    assert sent("yes", [["Yes what?"]]).count("%% memory") == 1, "the brief, and no more"
    recall = ("mcp__ocrmem__recall", {"query": "how much does the freight lift take?"})
    assert "640 kg" in sent("ok", [[recall], ["Found."]], "--allowedTools", recall[0])

    by_hook = stored()
    assert "1 added" in ocrmem("import", "--project", "--mask-secrets", home / ".claude/projects")
    assert [key[1:] for key in stored() - by_hook] == [("assistant", "Looking.")]
    assert set(stored().values()) == {1}


def test_a_rule_reaches_the_next_session_and_its_sub_agent_and_a_fix_its_failure(tmp_path):
    home, project = tmp_path / "home", tmp_path / "shop"
    home.mkdir()
    project.mkdir()
    variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
    subprocess.run(["ocrmem", "setup", "claude-code"], cwd=project, env=variables, check=True)

    def sent(prompt, replies, *flags):
        requests = ask(prompt, replies, project, home, "--allowedTools", "Bash", *flags)
        return [json.dumps(request["messages"]) for request in requests]

    def shell(command):
        return [("Bash", {"command": command})]

    rule = "From now on, always use pnpm in this project, never npm."
    sent(rule, [["Noted."]])
    assert rule in sent("install the dependencies", [["Done."]])[0]

    (project / "build.sh").write_text("[ -e cc ] || { echo 'error: linker cc not found'; exit 1; }")
    (project / "port").write_text("The label printer is on port 9107.")
    mending = [shell("sh build.sh"), shell("touch cc"), shell("sh build.sh"), shell("cat port")]
    sent("build it", [*mending, ["Built."]])
    (project / "cc").unlink()
    assert "touch cc" in sent("try once more", [shell("sh build.sh"), ["I see."]])[1]

    brief = "Which port is the label printer on?"
    call = ("Agent", {"description": "Look", "prompt": brief, "subagent_type": "Explore"})
    own = [each for each in sent("ask a helper", [[call]]) if "ask a helper" not in each]
    assert "9107" in own[0] and rule in own[0]

    sent("The freight lift takes at most 640 kg.", [["Noted."]])
    forked = sent("what does the freight lift take?", [["640."]], "--continue", "--fork-session")
    assert forked[0].count("640 kg") == 1


def test_it_works_through_the_gateway_over_several_folds(tmp_path):
    moves = iter(
        [*(("Bash", {"command": f"seq {n}000 {n}999"}) for n in range(1, 41)), "All counted."]
    )
    bank = tmp_path / "bank.db"
    with (
        Provider(lambda request: next(moves) if request.get("tools") else "Noted.") as provider,
        gateway(provider.url, bank) as server,
    ):
        said = run_claude(
            "Count in thousands.", server.url, tmp_path, tmp_path, "--allowedTools", "Bash"
        )
    assert said.strip() == "All counted." and provider.faults == []
    folded = [body for _, _, body in provider.seen if b"shortened here" in body]
    assert len(folded) > 10 and all(b"cache_control" in body for body in folded)
    assert sum(b'"signature"' in body for body in folded) > 5
    listed = subprocess.check_output(["ocrmem", "list", "--json", "--bank", bank, "--role", "tool"])
    assert len(listed.splitlines()) == 40
