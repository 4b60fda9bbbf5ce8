"""Warm recalls over many scopes beside few, on two threads beside one, and over HTTP."""

import argparse
import concurrent.futures
import functools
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

FEW, MANY, ROUNDS, SAMPLE = 8, 200, 7, 130


def fill(path, cases):
    """Deals the cases out to the scopes, and returns each scope's questions."""
    bank, questions = ocrmem.MemoryBank(path), [[] for _ in range(MANY)]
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


@functools.cache
def opened(path):
    return ocrmem.MemoryBank(path)


def in_process(path, questions, threads=1):
    bank = opened(path)
    return seconds(lambda asked: bank.recall(asked[1], scope=asked[0]), questions, threads)


def over_http(port, questions):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(asked):
        body = json.dumps({"scope": asked[0], "text": asked[1]})
        connection.request("POST", f"/{TOKEN}/memory/recall", body.encode())
        return json.load(connection.getresponse())["text"]

    return seconds(ask, questions)


def process_of_its_own():
    """Banks that share a process would slow each other, by scattering its heap."""
    pool = concurrent.futures.ProcessPoolExecutor(1)
    return lambda *call: pool.submit(*call).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=pathlib.Path, help=f"{MANY} or more")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "bank.db")
        questions = process_of_its_own()(fill, path, args.cases)
        few, many = sum(questions[:FEW], []), sum(questions, [])
        chance, blocks = random.Random(1), [bytes(4 << 20)] * SAMPLE
        for_few, for_many = process_of_its_own(), process_of_its_own()
        for_many(in_process, path, chance.sample(many, min(len(many), 5 * MANY)), 2)
        for_few(in_process, path, few)
        rows = []
        with serving(path) as site:
            over_http(site.port, few)
            for _ in range(ROUNDS):
                some = chance.choices(few, k=SAMPLE)
                served, base = over_http(site.port, some), for_few(in_process, path, some)
                gain = base / for_few(in_process, path, some, 2)
                hashings_gain = seconds(hashlib.sha256, blocks) / seconds(hashlib.sha256, blocks, 2)
                spread = for_many(in_process, path, chance.choices(many, k=SAMPLE))
                rows.append(
                    (1000 * base / SAMPLE, spread / base, gain / hashings_gain, served / base)
                )
    times, spread, scaling, served = zip(*rows, strict=True)
    print(f"a recall over {FEW} scopes: {sorted(times)[ROUNDS // 2]:.1f} ms")
    print(f"over {MANY} scopes: {median_and_range(spread)}")
    print(f"gain from two threads, of hashing's: {median_and_range(scaling)}")
    print(f"over HTTP: {median_and_range(served)}")


if __name__ == "__main__":
    main()
