"""Warm recalls over many scopes beside few, on two threads beside one, and over HTTP."""

import argparse
import concurrent.futures
import hashlib
import http.client
import json
import pathlib
import random
import tempfile
import time

from rounds import median_and_range
from serving import TOKEN, serving

import ocrmem

FEW, MANY, ROUNDS, SAMPLE = 8, 200, 7, 200


def fill(bank, cases):
    """Deals the cases out to the scopes, and returns each scope's questions."""
    questions = [[] for _ in range(MANY)]
    for number, line in enumerate(cases.open(encoding="utf-8", newline="\n")):
        case, scope = json.loads(line), str(number % MANY)
        bank.add_all(
            {"scope": scope, "episode": f"{number} {s['episode']}", "text": s["text"]}
            for s in case["steps"]
        )
        questions[int(scope)] += [(scope, query["text"]) for query in case["queries"]]
    return questions


def seconds(work, items, threads=1):
    with concurrent.futures.ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(lambda n: [work(item) for item in items[n::threads]], range(threads)))
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=pathlib.Path, help=f"{MANY} or more")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "bank.db")
        questions = fill(ocrmem.MemoryBank(path), args.cases)
        few, many = sum(questions[:FEW], []), sum(questions, [])
        chance = random.Random(1)

        def asking(bank):
            return lambda question: bank.recall(question[1], scope=question[0])

        of_few, of_many = asking(ocrmem.MemoryBank(path)), asking(ocrmem.MemoryBank(path))
        block = bytes(4 << 20)
        rows = []
        with serving(path) as site:
            connection = http.client.HTTPConnection("127.0.0.1", site.port)

            def over_http(question):
                body = json.dumps({"scope": question[0], "text": question[1]})
                connection.request("POST", f"/{TOKEN}/memory/recall", body.encode())
                return json.load(connection.getresponse())["text"]

            def gain(work, items):
                return seconds(work, items) / seconds(work, items, threads=2)

            seconds(of_many, chance.sample(many, len(many)), threads=2)
            for work in (of_few, over_http):
                seconds(work, few)
            for _ in range(ROUNDS):
                connection.close()  # The server does so to one that has been idle.
                some = chance.choices(few, k=SAMPLE)
                served, base = seconds(over_http, some), seconds(of_few, some)
                spread = seconds(of_many, chance.choices(many, k=SAMPLE))
                scaling = gain(of_few, some) / gain(hashlib.sha256, [block] * SAMPLE)
                rows.append((1000 * base / SAMPLE, spread / base, scaling, served / base))
            connection.close()
    times, spread, scaling, served = zip(*rows, strict=True)
    print(f"a recall over {FEW} scopes: {sorted(times)[ROUNDS // 2]:.1f} ms")
    print(f"over {MANY} scopes: {median_and_range(spread)}")
    print(f"gain from two threads, of hashing's: {median_and_range(scaling)}")
    print(f"over HTTP: {median_and_range(served)}")


if __name__ == "__main__":
    main()
