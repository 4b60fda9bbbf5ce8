import asyncio
import concurrent.futures
import contextlib
import datetime
import json
import multiprocessing
import pathlib
import re
import sqlite3
import subprocess
import sys
import threading

import pytest

import ocrmem

DOCS = pathlib.Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("imports", ["ocrmem", "ssl, sqlite3, ocrmem"])
def test_the_documented_example_runs_in_any_import_order(imports, tmp_path):
    example = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.S)[0]
    script = f"import {imports}\n{example}\nprint(open('/proc/self/maps').read())"
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "disk full on db-3" in out
    assert "libtorch" not in out


def test_a_forked_child_recalls(bank):
    bank.add("valve 7 shut")
    before = bank.recall("valve", peek=True).text
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(bank.recall("valve").text), daemon=True)
    child.start()
    assert answers.get(timeout=120) == before
    assert "valve 7 shut" in before


@pytest.mark.parametrize("font_settings", ["/etc/fonts/fonts.conf", "/absent"])
def test_looking_for_a_systems_font_prints_nothing(font_settings, bank, path, monkeypatch):
    monkeypatch.setenv("FONTCONFIG_FILE", font_settings)
    bank.add("valve ✅ 倉庫")
    done = subprocess.run(["ocrmem", "recall", "--bank", path, "valve"], capture_output=True)
    assert ("✅" in done.stdout.decode(), done.stderr) == (True, b"")


def test_the_command_is_included(bank, path):
    bank.add("valve 7 shut")
    assert b'"locator":"compact"' in subprocess.check_output(
        ["ocrmem", "recall", "--json", "--bank", path, "valve"]
    )


def test_every_field_comes_back(bank):
    time = datetime.datetime(2031, 3, 1, tzinfo=datetime.UTC)
    image = ocrmem.Image("image/png", b"\x00png")
    bank.add(
        b"valve\x00\xff",
        id="a",
        time=time,
        tool="t",
        call_id="c",
        is_error=True,
        meta={"k": [1]},
        images=[image],
    )
    step = bank.get("a")
    assert step.text.encode(errors="surrogateescape") == b"valve\x00\xff"
    assert (step.time, step.tool, step.is_error, step.meta, step.images) == (
        time,
        "t",
        True,
        {"k": [1]},
        (image,),
    )
    hit = bank.recall("valve").hits[0]
    assert (hit.text, bank.image(hit.images[0])) == (step.text, image)
    assert bank.forget(scope="default", ids=[]) == 0
    assert bank.forget(scope="default", older_than=datetime.datetime(2032, 1, 1)) == 1


def test_logs_and_loops(bank):
    assert bank.import_log(DOCS.parent / "tests/fixtures/logs/claude_code.jsonl").added == 6
    assert "List it" in bank.outline("s-1").text
    assert {hit.episode for hit in bank.recall(asker="s-1", window=1).hits} == {"s-1"}


def test_finding_ones_way(bank):
    bank.add("Oil the valve", id="plan-a", episode="old", time="2021-03-01", meta={"urgent": True})
    bank.add("valve stuck", id="result-b", episode="new", is_error=True)
    [old] = bank.episodes(until="7d")
    assert (old.episode, old.first.year, old.steps, old.request) == (
        "old",
        2021,
        1,
        "Oil the valve",
    )
    assert bank.steps(where={"urgent": True}) == [bank.get("pla")]
    assert bank.steps(failed=True) == bank.steps(since="1h") == [bank.get("result-b")]
    assert bank.forget(scope="default", older_than="7d") == 1


def test_failures_are_exceptions_of_their_kind(bank, tmp_path):
    bank.add("one", id="a")
    for kind, words, action in [
        (ocrmem.ConflictError, "other content", lambda: bank.add("two", id="a")),
        (LookupError, "zz", lambda: bank.get("zz")),
        (ValueError, "ISO 8601", lambda: bank.recall("x", since="soon")),
        (ValueError, "surrogate", lambda: bank.add("\ud83d")),
        (ocrmem.LimitExceededError, "64 KiB", lambda: bank.recall("x" * 70_000)),
        (ocrmem.NotABankError, "folder", lambda: ocrmem.MemoryBank(tmp_path)),
    ]:
        with pytest.raises(kind, match=words):
            action()


def test_a_locator_can_be_written_in_python(path):
    class Last:
        name = "last"

        def locate(self, query, pages):
            assert query == "anything", "wrong query"
            assert pages[0].png().startswith(b"\x89PNG")
            assert len(pages[0].rgb()) == 3 * pages[0].resolution ** 2
            return [[0] * (len(page.boxes) - 1) + [1] for page in pages]

    bank = ocrmem.MemoryBank(path, locator=Last())
    for text in "ab":
        bank.add(text)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for recall in pool.map(bank.recall, ["anything"] * 8):
            assert (recall.locator, [hit.text for hit in recall.hits]) == ("last", ["b"])
            assert (recall.hits[0].page, recall.hits[0].mark) == (1, 2)
    with pytest.raises(ocrmem.LocatorError, match="wrong query"):
        bank.recall("else")


def test_a_waiting_call_lets_other_threads_run(bank, path):
    script = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('BEGIN IMMEDIATE'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        release = threading.Timer(0.5, holder.communicate, [b"\n"])
        release.start()
        assert bank.add("late", id="a") == "a"
        release.join()


def test_confidence_and_its_floor(bank):
    bank.add("The label printer is on port 9107.")
    found = bank.recall("which port is the label printer on?", min_confidence=0.5)
    assert "9107" in found.text
    assert found.confidence >= 0.5
    withheld = bank.recall("write a haiku about snow", min_confidence=0.5)
    assert (withheld.text, withheld.hits) == ("", ())
    assert withheld.confidence < 0.5


def test_a_closed_bank_lets_go_of_its_files(tmp_path):
    path = tmp_path / "bank.db"
    with ocrmem.MemoryBank(path) as bank:
        bank.add("valve 7")
        bank.recall("valve")
        assert any(file.resolve() == path for file in pathlib.Path("/proc/self/fd").iterdir())
    assert all(file.resolve() != path for file in pathlib.Path("/proc/self/fd").iterdir())
    bank.close()
    with pytest.raises(ocrmem.InvalidArgumentError, match="closed"):
        bank.recall("valve")


def test_closing_waits_for_no_call_and_breaks_none(path):
    entered, closed = threading.Event(), threading.Event()

    class Slow:
        name = "slow"

        def locate(self, query, pages):
            entered.set()
            closed.wait()
            return [[1.0] * len(page.boxes) for page in pages]

    bank = ocrmem.MemoryBank(path, locator=Slow())
    bank.add("valve 7")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        running = pool.submit(bank.recall, "valve")
        entered.wait()
        bank.close()
        closed.set()
        assert "valve 7" in running.result().text


def test_a_batch_is_stored_whole_or_not_at_all(bank):
    step = ocrmem.Step(scope="other", id="b", episode="e", role="tool", text="pump")
    assert bank.add_all([{"id": "a", "text": b"valve"}, step], scope="acme") == ["a", "b"]
    assert (bank.get("a", scope="acme").text, bank.get("b", scope="other").role) == (
        "valve",
        "tool",
    )
    for bad, words in [
        ({"id": "a", "text": "else"}, "other content"),
        ({"text": "x", "epsiode": "e"}, "no field 'epsiode'"),
        ({"role": "user"}, "needs a text"),
    ]:
        with pytest.raises(ocrmem.Error, match=words):
            bank.add_all([{"text": "new"}, bad], scope="acme")
    assert len(bank.steps(scope="acme")) == 1


def test_upkeep(bank, tmp_path):
    bank.add("valve 7", scope="acme", images=[ocrmem.Image("image/png", b"x")])
    assert bank.stats().scopes == {"acme": ocrmem.ScopeStats(1, 1, 1, 1, 7)}
    assert bank.check() == []
    bank.backup(tmp_path / "copy.db")
    assert ocrmem.MemoryBank(tmp_path / "copy.db").steps(scope="acme") == bank.steps(scope="acme")


def test_every_call_can_be_awaited_and_recalls_are_reported(path):
    reports = []

    async def main():
        async with ocrmem.AsyncMemoryBank(path, on_recall=reports.append) as bank:
            await asyncio.gather(*(bank.add(f"valve {i}", scope=str(i)) for i in range(20)))
            return await bank.recall("valve", scope="7")

    found = asyncio.run(main())
    assert [hit.text for hit in found.hits] == ["valve 7"]
    [report] = reports
    assert (report.scope, report.tokens, report.confidence) == ("7", found.tokens, found.confidence)
    assert report.seconds > 0
    calls = {name for name in vars(ocrmem.MemoryBank) if not name.startswith("_")}
    assert calls <= vars(ocrmem.AsyncMemoryBank).keys()


def test_a_reader_of_images_can_be_written_in_python(bank):
    class Reader:
        def read(self, image):
            if image.data == b"bad":
                raise OSError("smudged")
            yield "gasket", (10, 20, 60, 12)

    page = ocrmem.Image("image/png", (DOCS / "images/before.png").read_bytes())
    bank.add("shot", images=[page, ocrmem.Image("image/png", b"bad")])
    report = bank.read_images(Reader())
    assert report.read == 1
    assert "OSError('smudged')" in report.failures[0]
    hits = bank.recall("gasket").hits
    assert (hits[0].role, hits[0].text, hits[0].rects) == (
        "screen",
        "gasket\n",
        ((10, 20, 60, 12),),
    )
    [(name, marked)] = bank.mark_images(hits).items()
    assert bank.image(name) == page != marked
    assert marked.data.startswith(b"\x89PNG")


def test_forgetting_can_wait_for_compact(bank):
    bank.add("old", time="2001-01-01")
    bank.add("kept")
    assert bank.forget(scope="default", ids=[bank.add("secret")], defer=True) == 1
    bank.set_retention(datetime.timedelta(days=30), scope="default")
    stats = bank.stats()
    assert (stats.waiting, stats.scopes["default"].retention.days) == (1, 30)
    assert bank.compact() == ocrmem.Compaction(expired=1, erased=2)
    assert [step.text for step in bank.steps()] == ["kept"]


def test_secrets_are_masked_unless_that_is_turned_off(bank, path, tmp_path):
    text = "psql postgres://ada:Tr0ut9Lake@db/x"
    (tmp_path / "log.jsonl").write_text(json.dumps({"text": text}))
    bank.add(text)
    assert bank.import_log(tmp_path / "log.jsonl", scope="imported").masked == 1
    ocrmem.MemoryBank(path, mask_secrets=False).add(text)
    assert [step.text for step in bank.steps()] == [text.replace("Tr0ut9Lake", "[secret]"), text]


def test_nothing_widens_by_being_empty(bank):
    bank.add_all([{"text": "valve"}] * 1001)
    for option in "only", "roles", "tools":
        assert not bank.recall("valve", **{option: []}).hits
    for option in "episode", "ids", "older_than":
        with pytest.raises(ocrmem.InvalidArgumentError, match="all of the scope"):
            bank.forget(scope="default", **{option: None})
    assert len(bank.steps()) == 1001
    assert bank.forget(scope="default", all=True) == 1001


def test_pythons_own_sqlite_does_not_drop_our_locks(tmp_path):
    path = tmp_path / "bank.db"
    bank = ocrmem.MemoryBank(path)
    bank.add("first")
    with contextlib.closing(sqlite3.connect(path)) as own:
        assert own.execute("SELECT count(*) FROM step").fetchone() == (1,)
    subprocess.run(["ocrmem", "add", "--bank", path, "second"], check=True)
    bank.add("third", id="last")
    assert subprocess.check_output(["ocrmem", "get", "--bank", path, "last"]) == b"third"
