import http.client
import json
import pathlib
import shutil
import subprocess
import urllib.parse

import pytest

import ocrmem

HOSTILE = """</pre></title>"'><img src=x onerror="document.title=1"><script>document.title=1</script>&amp;%2F#"""
PICTURE = pathlib.Path(__file__).parents[3] / "examples/invoices.png"


@pytest.fixture
def url(bank, path):
    svg = ocrmem.Image("image/svg+xml", b"<svg onload='document.title=1'/>")
    names = {"scope": HOSTILE, "episode": HOSTILE}
    bank.add("valve " + HOSTILE, id=HOSTILE, images=[svg], **names)
    bank.add(
        json.dumps({HOSTILE: HOSTILE}), role="assistant", tool=HOSTILE, call_id=HOSTILE, **names
    )
    bank.add(
        HOSTILE, role=HOSTILE, images=[ocrmem.Image("image/png", PICTURE.read_bytes())], **names
    )
    bank.end_episode(HOSTILE, scope=HOSTILE, outcome=HOSTILE)
    for number in range(250):
        bank.add(f"heartbeat {number}", scope="/home/me/shop", episode="long")
    with subprocess.Popen(
        ["ocrmem", "browse", "--bank", path], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert server.wait() == 0


def test_only_this_machine_with_the_token_may_read_and_none_may_write(url):
    address = urllib.parse.urlsplit(url)

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    assert address.hostname == "127.0.0.1"
    assert status(address.path + "/") == 200
    assert status("/") == status(address.path[:-1] + "/") == 401
    assert status(address.path + "/", Host="rebound.example") == 403
    assert status(address.path + "/", Origin="https://other.example") == 403
    assert status(address.path + "/", "POST") == 405
    assert status(address.path + "/project?scope=absent") == 404


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_person_finds_their_way_and_text_stays_text(url):
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(
            bypass_csp=True
        ).new_page()  # So that the escaping alone is tested.
        requests = []
        page.on("request", lambda request: requests.append(request.url))

        def shown():
            page.wait_for_load_state()
            assert page.title() != "1" and page.locator("script, [onerror]").count() == 0
            return page.locator("body").text_content()

        def search(words, how):
            page.fill("[name=q]", words)
            page.select_option("[name=how]", how)
            with page.expect_navigation():
                page.click("button")

        page.goto(url)
        assert HOSTILE in shown()
        page.locator("tr", has_text="onerror").locator("a").click()
        assert shown().count(HOSTILE) >= 4
        page.click("td a")
        assert shown().count(HOSTILE) >= 8
        assert page.locator(".prose").text_content() == "valve " + HOSTILE
        page.locator("summary").last.click()
        page.wait_for_function("document.images[1].naturalWidth > 100")
        svg = page.request.get(page.evaluate("document.images[0].src"))
        assert svg.headers["content-type"] == "application/octet-stream"

        search(HOSTILE, "exact")
        assert page.locator("mark").first.text_content() == HOSTILE and shown()
        search("valve", "recall")
        page.click("text=Why these?")
        assert HOSTILE in shown() and page.locator(".sheet img").count() > 0

        page.goto(url)
        search("heartbeat 7", "exact")
        page.locator("article a").last.click()
        assert page.locator("#here .prose").text_content() == "heartbeat 7"
        page.click("text=Later steps")
        assert "heartbeat 249" in shown()
        assert all(each.startswith(url) for each in requests)
