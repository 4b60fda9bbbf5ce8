"""How often words occur in files of cases."""

import collections
import json
import pathlib
import re
import unicodedata


def frequencies(files: list[pathlib.Path]) -> dict[str, float]:
    """Each file counts alike, whatever its size."""
    total: dict[str, float] = collections.defaultdict(float)
    for file in files:
        counts: collections.Counter[str] = collections.Counter()
        for line in file.read_text(encoding="utf-8").splitlines():
            for step in json.loads(line)["steps"]:
                decomposed = unicodedata.normalize("NFD", step["text"].lower())
                bare = re.sub("[\u0300-\u036f]", "", decomposed)
                counts.update(re.findall(r"\b(?:[a-z]{1,20}|[0-9]{1,4})\b", bare))
        size = counts.total()
        for word, count in counts.items():
            total[word] += count / size
    return total
