import pathlib
import subprocess
import sys

import pytest

TOOL = pathlib.Path(__file__).parents[2] / "tools/check_layers.py"
HEADERS = [
    "src/base/text.h",
    "src/recall/spans.h",
    "src/store/sqlite/connection.h",
    "src/torch/weights.h",
    "include/ocrmem/memory_bank.h",
]


@pytest.mark.parametrize(
    "file, included, fault",
    [
        ("src/recall/a.cpp", '"base/text.h"', ""),
        ("src/front/cli/a.cpp", '"ocrmem/memory_bank.h"', ""),
        ("src/torch/a.cpp", "<ATen/ATen.h>", ""),
        ("src/store/a.cpp", '"recall/spans.h"', "store may not use recall"),
        ("src/store/a.cpp", "<recall/spans.h>", "store may not use recall"),
        ("src/store/a.cpp", '"../recall/spans.h"', "name it from"),
        ("src/search/a.h", '"ocrmem/memory_bank.h"', "search may not use bank"),
        ("src/front/cli/a.cpp", '"base/text.h"', "only the public API"),
        ("include/ocrmem/logs.h", '"base/text.h"', "only public headers"),
        ("src/lab/a.cpp", '"torch/weights.h"', "lab may not use torch"),
        ("src/locator/a.cpp", "<ATen/ATen.h>", "only src/torch"),
        ("src/torch/a.cpp", '"recall/spans.h"', "border"),
        ("src/bank/a.cpp", '"store/sqlite/connection.h"', "only through store/storage.h"),
        ("src/misc/a.cpp", "<vector>", "belongs to no layer"),
    ],
)
def test_an_include_that_points_the_wrong_way_is_named(tmp_path, file, included, fault):
    for name, text in [*((header, "") for header in HEADERS), (file, f"#include {included}\n")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, TOOL, tmp_path], capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0)
    assert fault in done.stderr
