import shutil
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from labeling_support import KILLS, answers, write_rows

playwright = pytest.importorskip("playwright.sync_api")
expect, serving = playwright.expect, KILLS["serving"]

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the browser tests need chromium on the PATH")
MARKUP = "<img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"


@pytest.fixture
def page():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        expect.set_options(timeout=30_000)
        yield page
        browser.close()
    assert not errors


def press(page, key):
    """Press a key that leads to another row, and return the id of the row that it left."""
    name = page.locator("#row-id").inner_text()
    page.keyboard.press(key)
    expect(page.locator("#row-id")).not_to_have_text(name)
    return name


def test_label_skip_undo_reload_and_resume(project, page):
    with serving(project) as (server, address):
        page.goto(address)
        sockets = psutil.Process(server.pid).net_connections()
        assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
        given = {press(page, "2"): "billing", press(page, "s"): "?"}
        slip = press(page, "1")
        assert answers() == {**given, slip: "account"}

        press(page, "u")
        expect(page.locator("#row-id")).to_have_text(slip)
        page.reload()
        expect(page.locator("#row-id")).to_have_text(slip)
        assert answers() == given

        page.keyboard.press("n")
        page.keyboard.type("sums 1")  # Each of these is also a shortcut.
        given[press(page, "Enter")] = "sums 1"
        expect(page.get_by_role("button", name="5 sums 1")).to_be_visible()
        expect(page.locator("#guess")).to_have_count(0)
        page.keyboard.press("g")
        expect(page.locator("#guess")).to_contain_text("Guess:")
        waiting = page.locator("#row-id").inner_text()

    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("may not be saved")
    assert answers() == given

    with serving(project, urlsplit(address).port):
        page.reload()
        expect(page.locator("#row-id")).to_have_text(waiting)
        expect(page.locator("#progress")).to_have_text("2 of 100 labels")
        given[press(page, "4")] = "product"

        page.get_by_role("link", name="Past answers").click()
        page.get_by_role("listitem").filter(has_text="skipped").get_by_role("link").click()
        page.wait_for_load_state()
        given[press(page, "3")] = "delivery"

        page.get_by_label("Rows to audit").fill("2")
        press(page, "Enter")
        for _ in range(2):
            given[press(page, "2")] = "billing"
        expect(page.locator("#accuracy")).to_contain_text("from 2 audited rows")
    assert answers() == given


def test_many_classes_markup_and_a_narrow_window(albl, page):
    rows = [{"id": f"<b>{n}", "<i>text": f"{MARKUP} {n} {'x' * 300}"} for n in range(9)]
    write_rows("data.csv", rows)
    classes = ["card_lost", "card", "card_fee", "<script>x()</script>", *"abcdefgh"]
    albl(f"init data.csv p.albl --id id --classes {','.join(classes)}")
    page.set_viewport_size({"width": 360, "height": 700})
    with serving(Path("p.albl")) as (_, address):
        page.goto(address)
        expect(page.locator("dd")).to_contain_text(MARKUP)
        expect(page.locator("#search")).to_be_focused()
        given = {}
        for text, label in (("Card", "card"), ("fee ca", "card_fee"), ("scri", classes[3])):
            page.keyboard.type(text)
            given[press(page, "Enter")] = label
        given[press(page, "?")] = "?"
        page.keyboard.type("card")
        page.keyboard.press("ArrowUp")
        slip = press(page, "Enter")
        assert answers() == {**given, slip: "card_lost"}
        press(page, "Control+z")
        assert answers() == given
        for path in ("", "answers"):
            page.goto(address + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            expect(page.locator("main img, main script")).to_have_count(0)
