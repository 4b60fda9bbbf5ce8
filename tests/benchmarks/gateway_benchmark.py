"""What the gateway adds to a request's time, beside passing it through unread, and its memory."""

import argparse
import http.client
import itertools
import json
import pathlib
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse

sys.path.append(str(pathlib.Path(__file__).parents[1] / "support"))
from provider import Provider, gateway  # noqa: E402

CHAT, UNREAD = "/v1/chat/completions", "/v1/embeddings"
THINKING_SECONDS = 0.02  # A model takes far longer, and the bank writes meanwhile.


def timer(url):
    base = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(base.netloc)

    def seconds(path, body):
        start = time.perf_counter()
        connection.request("POST", base.path + path, body)
        connection.getresponse().read()
        return time.perf_counter() - start

    return seconds


def megabytes(process):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) // 1024


def seconds_a_recall(bank, runs):
    asked = [
        json.dumps({"text": m["content"][:300], "peek": True})
        for run in runs
        for m in run
        if m["role"] == "user" and m["content"].strip()
    ]
    command = ["ocrmem", "recall", "--bank", bank, "--json", "--queries", "-"]
    start = time.perf_counter()
    subprocess.run(command, input="\n".join(asked).encode(), check=True, capture_output=True)
    return (time.perf_counter() - start) / len(asked)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=pathlib.Path, help="in the native format")
    parser.add_argument(
        "--scorer", required=True, help="the gateway's, which turns steps into messages"
    )
    args = parser.parse_args()
    messages_of = runpy.run_path(args.scorer)["messages_of"]
    steps = map(json.loads, args.log.read_bytes().splitlines())
    runs = [
        messages_of(list(run)) for _, run in itertools.groupby(steps, lambda step: step["episode"])
    ]
    times = {"with no fold": [], "when the user has spoken, after a fold": [], "with a fold": []}
    with (
        tempfile.TemporaryDirectory() as folder,
        Provider() as provider,
        gateway(provider.url, f"{folder}/bank.db") as server,
    ):
        provider.instead = lambda call: call.reply(200, {"choices": [{"message": reply}]})
        direct, through = timer(provider.url), timer(server.url)
        for run in runs:
            last = []
            for index, reply in enumerate(run):
                if reply["role"] != "assistant" or index == 0:
                    continue
                body = json.dumps({"messages": run[:index]}).encode()
                sample = direct(UNREAD, body), through(UNREAD, body), through(CHAT, body)
                sent = json.loads(provider.seen.pop()[2])["messages"]
                recalls = len(sent) < index and sent[-1]["role"] == "user"
                list(times.values())[2 if sent[: len(last)] != last else recalls].append(sample)
                last = sent
                provider.seen.clear()
                time.sleep(THINKING_SECONDS)
        recall = seconds_a_recall(f"{folder}/bank.db", runs)
        for kind, samples in times.items():
            alone, unread, ours = (
                1000 * statistics.median(each) for each in zip(*samples, strict=True)
            )
            print(
                f"{len(samples)} requests {kind}: {ours:.2f} ms; unread {unread:.2f}, direct {alone:.2f}. "
                f"It adds {(ours - alone) / unread:.1f}× the whole time of passing through, "
                f"{(ours - alone) / (unread - alone):.1f}× what passing through adds, "
                f"or {(ours - unread) / recall / 1000:.1f} recalls more"
            )
        reply = {"role": "assistant", "content": "Noted."}
        for ended in range(1, 3001):
            through(
                CHAT,
                json.dumps(
                    {"messages": [{"role": "user", "content": f"item {ended} " * 2000}]}
                ).encode(),
            )
            provider.seen.clear()
            time.sleep(THINKING_SECONDS / 4)
            if ended % 1000 == 0:
                print(f"after {ended} more conversations: {megabytes(server)} MB")


if __name__ == "__main__":
    main()
