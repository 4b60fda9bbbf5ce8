"""A bank that is held, away or failing. Most of these only wait, so they run side by side."""

import concurrent.futures
import contextlib
import http.client
import itertools
import json
import pathlib
import random
import signal
import sqlite3
import subprocess
import threading
import time

import pytest
from postgres import Postgres
from proxy import Proxy
from serving import Site

import ocrmem

BANKS = pathlib.Path(__file__).parents[1] / "fixtures/banks"
PAST_PATIENCE = 34


@pytest.fixture(scope="module")
def server():
    with Postgres() as running:
        yield running


def run(verb, bank, *arguments, **options):
    command = ["ocrmem", verb, "--bank", bank, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def hook(bank, event="UserPromptSubmit", **fields):
    event = {"hook_event_name": event, "session_id": "s"} | fields
    return run("hook", bank, "--scope", "default", input=json.dumps(event))


def eventually_has(bank, text):
    for _ in range(600):
        if text in run("list", bank).stdout:
            return True
        time.sleep(0.1)
    return False


def write_during_a_long_forget(bank, release):
    """The hook returns while the bank is still held. The other two wait for it."""
    remember = {"name": "remember", "arguments": {"text": "by MCP"}}
    request = json.dumps({"id": 1, "method": "tools/call", "params": remember})
    with concurrent.futures.ThreadPoolExecutor() as pool:
        try:
            added = pool.submit(run, "add", bank, "by add")
            remembered = pool.submit(run, "mcp", bank, input=request)
            hooked = hook(
                bank, "PostToolUse", tool_name="Bash", tool_use_id="t", tool_response="by hook"
            )
            assert hooked.returncode == 0
            time.sleep(PAST_PATIENCE)
            assert not added.done()
        finally:
            release()
    assert added.result().returncode == 0, added.result().stderr
    assert "Stored as" in remembered.result().stdout
    assert eventually_has(bank, "by hook")


def a_forget_holds_a_file(folder):
    bank = folder / "bank.db"
    with ocrmem.MemoryBank(bank) as filling:
        filling.add_all({"text": f"valve {n}", "episode": "old"} for n in range(20_000))
    forget = subprocess.Popen(["ocrmem", "forget", "--bank", bank, "--episode", "old"])
    with contextlib.closing(sqlite3.connect(bank, timeout=0, isolation_level=None)) as probe:
        with pytest.raises(sqlite3.OperationalError):
            while forget.poll() is None:
                probe.executescript("BEGIN IMMEDIATE; ROLLBACK")
                time.sleep(0.01)
        time.sleep(0.05)
    forget.send_signal(signal.SIGSTOP)
    write_during_a_long_forget(bank, lambda: forget.send_signal(signal.SIGCONT))
    assert forget.wait() == 0


def a_forget_holds_a_scope(server):
    url = server.new_database()
    run("add", url, "--episode", "old", "valve")
    slow = "CREATE FUNCTION public.slow() RETURNS trigger AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END $$"
    server.sql(f"{slow} LANGUAGE plpgsql SET lock_timeout = 0", url)
    server.sql(
        "CREATE TRIGGER slow AFTER DELETE ON ocrmem.step EXECUTE FUNCTION public.slow()", url
    )
    with holding(url, "SELECT 'held' FROM pg_advisory_lock(7);") as holder:
        forget = subprocess.Popen(["ocrmem", "forget", "--bank", url, "--episode", "old"])
        while server.sql("SELECT count(*) FROM pg_locks WHERE objid = 7 AND NOT granted") == "0":
            time.sleep(0.05)
        write_during_a_long_forget(url, holder.stdin.close)
    assert forget.wait() == 0


@contextlib.contextmanager
def holding(url, statement):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(["psql", "-XAtq", url], **pipes) as holder:
        holder.stdin.write(statement + "\n")
        assert holder.stdout.readline() == "held\n"
        yield holder


def a_client_freezes_in_a_write(server, before):
    url = server.new_database()
    run("add", url, "first")
    frozen, thawed = threading.Event(), threading.Event()

    def freeze(kind, body):
        if kind == b"P" and before in body and not frozen.is_set():
            frozen.set()
            thawed.wait()

    with Proxy(server) as proxy, concurrent.futures.ThreadPoolExecutor() as pool:
        proxy.before_message = freeze
        slept = pool.submit(run, "add", proxy.url_of(url), "from a laptop")
        frozen.wait()
        added = run("add", url, "second")
        thawed.set()
        assert added.returncode == 0, added.stderr
        assert slept.result().returncode == 0, slept.result().stderr
    assert [step.text for step in ocrmem.MemoryBank(url).steps()] == [
        "first",
        "second",
        "from a laptop",
    ]


def a_server_never_answers(server, after_connecting):
    url = server.new_database()
    run("add", url, "first")
    answers = threading.Event()
    with Proxy(server) as proxy:
        proxy.before_message = lambda kind, _: (bool(kind) != after_connecting) or answers.wait()
        assert hook(proxy.url_of(url), prompt="said meanwhile").returncode == 0
        refused = run("add", proxy.url_of(url), "never stored")
        answers.set()
        assert refused.returncode == 1
        assert eventually_has(url, "said meanwhile")


def test_long_waits_end_as_they_should(server, tmp_path):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        waits = [
            pool.submit(a_forget_holds_a_file, tmp_path),
            pool.submit(a_forget_holds_a_scope, server),
            # Between two batches of statements, and within one.
            pool.submit(a_client_freezes_in_a_write, server, b"INSERT INTO scope"),
            pool.submit(a_client_freezes_in_a_write, server, b"INSERT INTO receipt"),
            pool.submit(a_server_never_answers, server, after_connecting=False),
            pool.submit(a_server_never_answers, server, after_connecting=True),
        ]
    for wait in waits:
        wait.result()


def test_a_prompt_is_stored_once_the_server_is_back(server):
    url = server.new_database()
    server.kill()
    hooked = hook(url, prompt="said meanwhile")
    server.start()
    assert (hooked.returncode, hooked.stdout) == (0, "")
    assert eventually_has(url, "said meanwhile")


def test_a_wrong_role_is_not_waited_for(server):
    assert hook(server.new_database().replace("ocrmem@", "nobody@"), prompt="x").returncode == 1


def test_a_server_with_too_many_clients_is_tried_again(server):
    url = server.new_database()
    server.sql("CREATE ROLE few LOGIN CONNECTION LIMIT 1; GRANT ocrmem TO few")
    few = url.replace("ocrmem@", "few@")
    with concurrent.futures.ThreadPoolExecutor() as pool, holding(few, "SELECT 'held';"):
        added = pool.submit(run, "add", few, "by add")
        assert hook(few, prompt="by hook").returncode == 0
        time.sleep(0.5)
        assert not added.done()
    assert added.result().returncode == 0
    assert eventually_has(url, "by hook")


def test_a_write_finds_the_primary(server):
    """Each server in turn is made to refuse writes as a standby does."""

    def refuse_writes(which, refuses):
        which.sql(f"ALTER SYSTEM SET default_transaction_read_only = {refuses}")
        which.sql("SELECT pg_reload_conf()")
        while which.sql("SHOW transaction_read_only") != refuses:
            time.sleep(0.02)

    with Postgres() as first, Postgres() as second:
        for each in first, second:
            run("add", each.url(), "copied")
        refuse_writes(first, "on")
        bank = ocrmem.MemoryBank(first.url(folder=f"{first.folder},{second.folder}"))
        bank.add("to the second")
        refuse_writes(first, "off")
        refuse_writes(second, "on")
        bank.add("to the first")
        assert "to the first" in run("list", first.url()).stdout
        assert "to the second" in run("recall", second.url(), "second").stdout


def old_bank(server):
    url = server.new_database()
    subprocess.run(
        ["psql", "-Xq", "-f", BANKS / "hook-2.sql", url], check=True, capture_output=True
    )
    return url


def steps_of(lines):
    fields = "scope", "id", "episode", "role", "time", "tool", "call_id", "meta", "text", "outcome"
    return [[json.loads(line).get(field) for field in fields] for line in lines.splitlines()]


def test_an_old_bank_is_left_as_it_is_by_a_peek_or_a_reader(server):
    url = old_bank(server)
    server.sql("CREATE ROLE reader LOGIN", url)
    server.sql(
        "GRANT USAGE ON SCHEMA ocrmem TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA ocrmem TO reader",
        url,
    )
    reader = ocrmem.MemoryBank(url.replace("ocrmem@", "reader@"))
    assert "locker 52" in run("recall", url, "--scope", "/shop", "--peek", "locker").stdout
    assert "locker 52" in reader.recall("locker", scope="/shop").text
    assert (reader.check(), reader.stats().format_version) == ([], 2)
    before = run("export", url.replace("ocrmem@", "reader@")).stdout
    assert run("forget", url, "--scope", "/shop", "--id", "absent").returncode == 0
    assert reader.stats().format_version == 3
    assert steps_of(run("export", url.replace("ocrmem@", "reader@")).stdout) == steps_of(before)
    assert ocrmem.MemoryBank(url).forget(scope="/shop", episode="s1") == len(steps_of(before))


def test_a_migration_loses_nothing_wherever_it_is_killed(server):
    whole = steps_of((BANKS / "hook-2.sql.jsonl").read_text())
    for nth in range(1, 100):
        url, statements = old_bank(server), []
        with Proxy(server) as proxy:

            def kill(kind, body, nth=nth, statements=statements):
                statements += [body] * (kind == b"P")
                if len(statements) == nth:
                    opening.kill()  # noqa: B023
                    proxy.drop_all()

            proxy.before_message = kill
            opening = subprocess.Popen(
                ["ocrmem", "stats", "--bank", proxy.url_of(url)], stdout=subprocess.DEVNULL
            )
            was_killed = opening.wait() != 0
        assert steps_of(run("export", url).stdout) == whole, nth
        assert run("check", url).stdout == "ok\n"
        assert {each.session for each in ocrmem.MemoryBank(url).episodes(scope="/shop")} == {"s1"}
        if not was_killed:
            break
    assert 15 < nth < 99


def test_two_servers_lose_no_acknowledged_write_while_each_is_killed_20_times(server):
    bank = server.new_database()
    sites = [Site(bank), Site(bank)]
    acknowledged = {}
    done = threading.Event()

    def write(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            step = {"id": f"{writer}-{number}", "text": f"note {number} of {writer}"}
            try:
                status, reply = sites[writer % 2].post("add", step)
            except (OSError, http.client.HTTPException):
                time.sleep(0.01)
                continue
            assert status == 200, reply
            acknowledged[step["id"]] = step["text"]

    def kill(which):
        moments = random.Random(which)
        for _ in range(20):
            time.sleep(moments.uniform(0.05, 0.2))
            sites[which].process.kill()
            sites[which].process.wait()
            sites[which] = Site(bank)

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        try:
            list(pool.map(kill, range(2)))
            done.set()
            for writer in writers:
                writer.result()
            assert {name[0] for name in acknowledged} == set("0123")
            for site in sites:
                stored = {s["id"]: s["text"] for s in site.call("list", limit=10**6)["steps"]}
                assert acknowledged.items() <= stored.items()
                assert site.call("check")["faults"] == []
        finally:
            done.set()
            for site in sites:
                site.process.kill()
                site.process.wait()
