"""What is in view in a browser, and that nothing else can be answered."""

import shutil
from pathlib import Path

import pytest

from embedding_support import pictures
from labeling_support import CLASSES, ROOT, TICKETS, answers, read_rows, tell, write_rows

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1280, "height": 720}


@pytest.fixture
def grid(albl, stand_in, page, visit):
    """Past answers, with 50 pictures that were all labelled red."""
    pictures(Path("pictures"), 54)
    albl("init pictures p.albl --classes red,green,blue")
    write_rows("a.csv", [{"file": f"{n}.png", "label": "red"} for n in range(50)])
    albl("tell p.albl a.csv")
    page.set_viewport_size(DESKTOP)
    visit("answers")


def at_rest(page):
    expect(page.locator("body.ready")).not_to_have_attribute("aria-busy", "true")
    return answers()


def label(page, key):
    name = page.locator("#row-id").inner_text()
    page.wait_for_timeout(160)
    page.keyboard.press(key)
    expect(page.locator("#row-id")).not_to_have_text(name)
    return name


@pytest.mark.parametrize("script_is_late", [False, True])
def test_a_double_click_on_a_thumbnail_labels_nothing(page, grid, script_is_late):
    before, address = answers(), page.url
    page.locator("#answers .pictures").first.click()
    box = page.get_by_role("button", name="2 green").bounding_box()
    spot = {"x": box["x"] + 20, "y": box["y"] + 20, "button": "left"}
    page.goto(address)
    thumbnail = page.locator("#answers .pictures").nth(19).bounding_box()
    page.evaluate("y => scrollBy(0, y)", thumbnail["y"] + 50 - spot["y"])
    assert page.evaluate("s => document.elementFromPoint(s.x, s.y).tagName", spot) == "IMG"
    held, session = [], page.context.new_cdp_session(page)
    if script_is_late:
        page.route("**/page.js", lambda route: held.append(route))
    start = page.evaluate("(performance.timeOrigin + performance.now()) / 1000")
    for count in (
        1,
        2,
    ):  # The second comes when the new page is on show, dated as if it were quick.
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "clickCount": count, "timestamp": start + 0.1 * count}
            session.send("Input.dispatchMouseEvent", spot | event)
        page.wait_for_selector("#row" if script_is_late else ".ready #row")
        page.wait_for_timeout(200)
    for route in held:
        route.continue_()
    assert at_rest(page) == before
    page.wait_for_timeout(500)
    page.mouse.click(spot["x"], spot["y"])
    expect(page.get_by_role("status")).to_contain_text("as green in place of red")


def test_the_grid_keeps_its_place_after_a_correction(page, grid):
    item = page.locator("#answers li").nth(40)
    item.scroll_into_view_if_needed()
    place, name = item.bounding_box(), item.locator("bdi").first.inner_text()
    with page.expect_navigation():
        item.get_by_role("link", name="Correct").click()
    for key, expected in (("3", "blue"), ("u", "red")):
        page.keyboard.press(key)
        expect(item).to_contain_text(expected)
        assert (item.bounding_box(), answers()[name]) == (place, expected)
        expect(page.get_by_role("status")).to_be_in_viewport()


def test_only_a_row_in_view_is_answered(albl, project, page, visit):
    albl.label(10)
    page.set_viewport_size(PHONE)
    visit()
    page.get_by_role("button", name="Start an audit").click()
    expect(page.locator("#row")).to_contain_text("audit: 50 to go")
    expect(page.locator("#row")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Cancel the audit").scroll_into_view_if_needed()
    page.wait_for_timeout(160)
    page.keyboard.press("1")
    expect(page.locator("#row")).to_be_in_viewport(ratio=1)
    assert len(at_rest(page)) == 10
    label(page, "1")
    assert len(answers()) == 11


@pytest.mark.parametrize("window", [PHONE, DESKTOP])
def test_the_message_and_the_buttons_are_in_view(albl, page, visit, window):
    rows = sorted(read_rows(TICKETS), key=lambda row: -len(row["message"]))
    write_rows(
        "data.csv",
        [{f"column {k}": n % k for k in range(2, 6)} | row for n, row in enumerate(rows)],
    )
    albl(f"init data.csv p.albl --id id --classes {CLASSES}")
    page.set_viewport_size(window)
    visit("rows/0")
    expect(page.get_by_text(rows[0]["message"])).to_be_in_viewport(ratio=1)
    for button in page.locator("#choices button").all():
        expect(button).to_be_in_viewport(ratio=1)
    if window == DESKTOP:
        expect(page.locator("dd").last).to_be_in_viewport(ratio=1)


def test_quick_undos_all_count(project, page, visit):
    visit()
    first, *_ = (label(page, "1") for _ in range(4))
    held = []
    page.route("**/undo", lambda route: held.append(route), times=1)
    for _ in range(3):
        page.keyboard.press("u")
    page.wait_for_timeout(100)
    held.pop().continue_()
    expect(page.locator("#progress b")).to_have_text("1")
    assert at_rest(page) == {first: "account"}


def test_a_class_search_without_a_match_offers_the_name(albl, page, visit):
    albl(f"init data.csv p.albl --id id --classes {','.join('abcdefghijk')}")
    visit()
    offer = page.get_by_role("button", name="Add the class")
    page.keyboard.type("a")
    expect(offer).to_be_hidden()
    page.keyboard.type(" <b>new\n")
    expect(offer).to_have_text("Add the class a <b>new and label")
    assert at_rest(page) == {}
    assert {label(page, "Enter"): "a <b>new"} == answers()


def test_text_runs_the_way_of_most_of_its_words(albl, page, visit):
    texts = {"iPhone لا يعمل بعد التحديث": "rtl", "שלום is how they greet you": "ltr"}
    write_rows("data.csv", [{"text": text} for text in texts])
    albl("init data.csv p.albl --text text --classes a,b")
    visit()
    address = page.url
    for row, direction in enumerate(texts.values()):
        page.goto(f"{address}rows/{row}")
        expect(page.locator("dd")).to_have_css("direction", direction)


def test_showing_the_guess_is_one_projects_choice(albl, project, page, visit):
    visit()
    page.keyboard.press("g")
    page.reload()
    expect(page.locator("#show-guess")).to_be_checked()
    project.unlink()
    albl("init data.csv p.albl --id id")
    visit()
    expect(page.locator("#show-guess")).not_to_be_checked()


def test_a_phone_shows_the_advice_and_keeps_the_searchs_buttons(albl, page, visit):
    rows = [row | {"id": row["id"] * 30} for row in read_rows("data.csv")[:12]]
    write_rows("data.csv", rows)
    albl("init data.csv p.albl --id id --find billing --classes billing,other --text message")
    tell(albl, {row["id"]: ["billing", "other"][n > 2] for n, row in enumerate(rows[:11])})
    page.set_viewport_size(PHONE)
    visit(f"search?text={rows[11]['message'].split()[-2]}")
    buttons = [button.bounding_box() for button in page.locator("#matches button").all()]
    assert [(box["y"], box["height"] < 45) for box in buttons] == [(buttons[0]["y"], True)] * 2
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.get_by_role("link", name="Label").click()
    expect(page.locator("#brief")).to_be_in_viewport()
    expect(page.locator("#brief")).to_have_text("3 found Keep going")
    expect(page.locator("#curve")).to_have_text("30 0Found, by rows read11")
    tell(albl, {rows[11]["id"]: "other"})
    page.goto(f"{page.url}rows/0")
    expect(page.locator("#brief")).to_have_text("3 found You can stop")


def test_references_can_be_downloaded_before_the_first_label(albl, page, visit):
    shutil.copy(ROOT / "tests" / "fixtures" / "inputs" / "records.ris", "in.ris")
    albl("init in.ris p.albl --find in")
    visit()
    with page.expect_download() as download:
        page.get_by_role("link", name="RIS").click()
    count = Path("in.ris").read_bytes().count(b"TY  -")
    assert Path(download.value.path()).read_bytes().count(b"TY  -") == count
