"""How often a failure gets a fix, what a quiet prompt costs, and how a brief's time grows."""

import argparse
import itertools
import json
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

from rounds import median_and_range

CALLS_AHEAD = 12
ROUNDS = 5


def read(path):
    return [json.loads(line) for line in path.open(encoding="utf-8", newline="\n")]


def timed(command, verb, bank, *arguments, given=""):
    start = time.perf_counter()
    line = [command, verb, "--bank", bank, *arguments]
    printed = subprocess.run(line, input=given.encode(), capture_output=True, check=True).stdout
    return time.perf_counter() - start, printed.decode(errors="replace")


def store(command, bank, steps):
    if lines := "".join(json.dumps(step) + "\n" for step in steps):
        timed(command, "import", bank, "--format", "native", "-", given=lines)


def hook(bank, name, session, **event):
    event |= {"hook_event_name": name, "session_id": session}
    return timed("ocrmem", "hook", bank, "--scope", "default", given=json.dumps(event))


def words_of(call):
    """Of its command, without the folders, numbers and hashes that differ each time."""
    command = json.loads(call["text"]).get("command") if call["text"][:1] == "{" else None
    plain = re.sub(r"\S*/|\b[0-9a-f]*\d[0-9a-f]*\b", "", (command or call["text"]).split(" 2>")[0])
    return set(plain.split())


def fixes(steps, bank):
    """A fix counts as used if one of the next calls has two thirds of its first call's words."""
    by_id = {step["id"]: step for step in steps}
    calls = {step.get("call_id"): step for step in steps if step["role"] == "assistant"}
    failures = given = used = done = 0
    for place, step in enumerate(steps):
        if not step.get("is_error") or step["text"].startswith("The user doesn't want"):
            continue
        # The hook stores the failed call with its result.
        store("ocrmem", bank, (s for s in steps[done:place] if s is not calls[step["call_id"]]))
        done, failures = place + 1, failures + 1
        event = {"tool_name": step["tool"], "tool_use_id": step["call_id"], "error": step["text"]}
        event |= {"tool_input": calls[step["call_id"]]["text"], "timestamp": step["time"]}
        printed = hook(bank, "PostToolUseFailure", step["episode"], **event)[1]
        quoted = [by_id[id] for id in re.findall(r"%% (\S+) assistant", printed) if id in by_id]
        if not quoted:
            continue
        own = (s for s in steps[place:] if s["episode"] == step["episode"] and s["role"] != "tool")
        later = itertools.islice((words_of(s) for s in own if s.get("tool")), CALLS_AHEAD)
        fix = words_of(quoted[0])
        given += 1
        used += any(3 * len(fix & words) >= 2 * len(fix | words) for words in later)
    print(f"{given} of {failures} failures got a fix, and the log went on to use {used} of those")


def quiet_prompts(steps, folder, peer):
    """Each is said again at the end of its own session."""
    store("ocrmem", folder / "ours.db", steps)
    store(peer, folder / "peer.db", steps)
    prompts = [step for step in steps if step["role"] == "user"][::5]
    ours, theirs = [], []
    for step in prompts:
        seconds, printed = hook(
            folder / "ours.db", "UserPromptSubmit", step["episode"], prompt=step["text"]
        )
        if not printed:
            ours.append(seconds)
            theirs.append(timed(peer, "recall", folder / "peer.db", "-", given=step["text"])[0])
    ratio = sum(ours) / sum(theirs)
    print(
        f"{len(ours)} quiet prompts: {1000 * statistics.fmean(ours):.0f} ms, {ratio:.2f}× the peer's recall"
    )


def briefs(steps, folder):
    copies = (
        step | {"id": f"s{number}", "episode": f"{step['episode']} r{number // len(steps)}"}
        for number, step in enumerate(itertools.islice(itertools.cycle(steps), 300_000))
    )
    store("ocrmem", folder / "large.db", copies)

    def seconds(name):
        return hook(folder / name, "SessionStart", "new", source="startup")[0]

    print(f"the first brief after importing 300,000 steps: {1000 * seconds('large.db'):.0f} ms")
    rounds = [
        [statistics.median(seconds(name) for _ in range(9)) for name in ("large.db", "ours.db")]
        for _ in range(ROUNDS)
    ]
    print(
        f"a later one: {1000 * rounds[-1][0]:.0f} ms; beside {len(steps)} steps,",
        median_and_range(a / b for a, b in rounds),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "logs", nargs="+", type=pathlib.Path, help="of one project, in the native format"
    )
    parser.add_argument("--peer", help="another build of the command; with it, times are measured")
    args = parser.parse_args()
    steps = sorted((step for log in args.logs for step in read(log)), key=lambda step: step["time"])
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        if args.peer:
            quiet_prompts(steps, folder, args.peer)
            briefs(steps, folder)
        else:
            fixes(steps, folder / "fixes.db")


if __name__ == "__main__":
    main()
