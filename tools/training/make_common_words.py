"""Lists the commonest words of the given cases, commonest first, for models/common_words.txt."""

import argparse
import pathlib

from word_counts import frequencies

WORDS = 8000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=pathlib.Path)
    frequency = frequencies(parser.parse_args().cases)
    words = sorted(filter(str.isalpha, frequency), key=lambda word: (-frequency[word], word))
    print(*words[:WORDS], sep="\n")


if __name__ == "__main__":
    main()
