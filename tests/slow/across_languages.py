"""Do English questions find answers in German, Spanish and Chinese, among 5,000 English steps?

usage: across_languages.py CLI CASES, from an empty folder. The other steps are the first of CASES.
"""

import itertools
import json
import subprocess
import sys

CLI, CASES = sys.argv[1:]
BANK = "--bank=languages.db"
# Model-labelled.
PAIRS = {
    "Where is the spare key to the warehouse?": "Der Ersatzschlüssel für das Lager liegt beim Pförtner.",
    "Why did the cooling system stop working?": "Die Kühlung fiel aus, weil die Sicherung durchgebrannt war.",
    "When will the elevator be repaired?": "Der Aufzug wird am Donnerstag repariert.",
    "Who is allergic to peanuts?": "Frau Becker hat eine schwere Erdnussallergie.",
    "How much did the new printer cost?": "La impresora nueva costó trescientos euros.",
    "Why was the flight cancelled?": "El vuelo se canceló por la tormenta de nieve.",
    "Which floor is the accounting office on?": "La oficina de contabilidad está en el tercer piso.",
    "What time does the pharmacy close?": "药店晚上九点关门。",
    "Why is the shipment delayed?": "货物因为海关检查而延误了。",
    "Where did we park the truck?": "我们把卡车停在了仓库后面。",
}


def ocrmem(*arguments, records=()):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return subprocess.check_output([CLI, *arguments], input=lines, text=True)


def count_found(*flags):
    queries = [{"text": question, "top_k": 5, "limit": 5} for question in PAIRS]
    results = ocrmem("recall", BANK, "--json", "--queries", "-", *flags, records=queries)
    return sum(
        any(hit["text"] == answer for hit in json.loads(result)["hits"])
        for answer, result in zip(PAIRS.values(), results.splitlines(), strict=True)
    )


with open(CASES) as file:
    every = (step["text"] for line in file for step in json.loads(line)["steps"])
    texts = list(itertools.islice(every, 5000 - len(PAIRS)))
for place, answer in enumerate(PAIRS.values()):
    texts.insert(250 + 450 * place, answer)
steps = ({"episode": f"e{i // 25}", "text": text} for i, text in enumerate(texts))
ocrmem("import", BANK, "-", records=steps)
ocrmem("models", "pull", "multilingual")
found = count_found("--encoder", "multilingual")
print(f"in the top five of {len(texts)} steps: {found} of 10; with no encoder, {count_found()}")
sys.exit(found < 8)
