from urllib.parse import urlsplit

import psutil
import pytest

from labeling_support import answers, read_rows, serving, tell, topic, write_rows

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "<img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"
MANY = ["top_up_failed", "card_arrival", "card_lost", *"abcdefgh"]


@pytest.fixture
def many(albl, visit):
    albl(f"init data.csv p.albl --id id --classes {','.join(MANY)}")
    visit()


def shown(page):
    return page.locator("#row-id").inner_text()


def press(page, key):
    """Glance at the row, press a key that leads to another, and return the id of the first."""
    name = shown(page)
    page.wait_for_timeout(160)
    page.keyboard.press(key)
    expect(page.locator("#row-id")).not_to_have_text(name)
    return name


def at_rest(page):
    """Return the answers, once the page has no request on its way."""
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")
    return answers()


def hold_answers(page):
    """Keep the page's answers from the server. Continue what the returned list gets."""
    held = []
    page.route("**/answer", lambda route: held.append(route))
    return held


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

    page.wait_for_timeout(160)  # The last answer by a key was also "1", so this could be a bounce.
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("may not be saved")
    assert answers() == given

    with serving(project, urlsplit(address).port) as (_, address):
        page.reload()
        expect(page.locator("body")).to_contain_text("Open the whole address")
        page.goto(address)
        expect(page.locator("#row-id")).to_have_text(waiting)
        expect(page.locator("#progress")).to_have_text("2 of 79 labels")  # One is skipped.
        given[press(page, "4")] = "product"

        page.get_by_role("link", name="Past answers").click()
        page.get_by_role("listitem").filter(has_text="skipped").get_by_role("link").click()
        page.wait_for_load_state()
        given[shown(page)] = "delivery"
        page.keyboard.press("3")
        expect(page.get_by_role("status")).to_contain_text("in place of skipped")
        with page.expect_navigation():
            page.get_by_role("link", name="Label").click()

        page.get_by_label("Rows to audit").fill("2")
        press(page, "Enter")
        for _ in range(2):
            given[press(page, "2")] = "billing"
        expect(page.locator("#accuracy")).to_contain_text("from 2 audited rows")
    assert answers() == given


def test_many_classes_markup_and_a_narrow_window(albl, page, visit):
    rows = [{"id": f"<b>{n}", "<i>text": f"{MARKUP} {n} {'x' * 300}"} for n in range(9)]
    write_rows("data.csv", rows)
    classes = ["card_lost", "card", "card_fee", "<script>x()</script>", *"abcdefgh"]
    albl(f"init data.csv p.albl --id id --classes {','.join(classes)}")
    page.set_viewport_size({"width": 360, "height": 700})
    visit()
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
    address = page.url
    for path in ("", "answers", "review", "classes"):
        page.goto(address + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.locator("main img, main script")).to_have_count(0)


@pytest.mark.parametrize("clicked", ["dd >> nth=-1", "#show-guess", "header strong"])
def test_typing_goes_to_the_class_search_wherever_one_clicked(page, many, clicked):
    page.keyboard.type("lost")
    given = {press(page, "Enter"): "card_lost"}
    for text, label in (("top up failed", "top_up_failed"), ("st", "card_lost")):
        page.locator(clicked).click()
        page.keyboard.type(text)
        expect(page.locator("#search")).to_have_value(text)
        given[press(page, "Enter")] = label
    assert answers() == given


def test_a_double_click_or_a_bouncing_key_gives_one_label(project, page, visit):
    visit()
    box = page.get_by_role("button", name="2 billing").bounding_box()
    # The second event of each pair comes when the next row is on show, dated as if it were quick.
    session = page.context.new_cdp_session(page)

    def send(kind, types, after=None, **event):
        start = page.evaluate("(performance.timeOrigin + performance.now()) / 1000")
        name = shown(page)
        for number, when in enumerate((start, start + after)):
            for one in types[number]:
                session.send(f"Input.dispatch{kind}Event", {**event, **one, "timestamp": when})
            expect(page.locator("#row-id")).not_to_have_text(name)
        return name

    click = [{"type": "mousePressed"}, {"type": "mouseReleased"}]
    spot = {"x": box["x"] + 9, "y": box["y"] + 9, "button": "left", "clickCount": 1}
    given = {send("Mouse", [click, click], 0.3, **spot): "billing"}
    assert at_rest(page) == given
    stroke = [{"type": "keyDown"}, {"type": "keyUp"}]
    given[send("Key", [stroke, stroke], 0.12, key="1", code="Digit1")] = "account"
    assert at_rest(page) == given
    neighbour = {"type": "keyDown", "key": "4", "code": "Digit4"}
    page.wait_for_timeout(160)
    both = [stroke[:1], [neighbour, stroke[1]]]
    given[send("Key", both, 0.04, key="3", code="Digit3")] = "delivery"
    assert at_rest(page) == given
    given[press(page, "3")] = "delivery"
    assert answers() == given


def test_redo_and_undoing_text_withdraw_nothing_and_undo_says_what_it_withdrew(page, many):
    given = {}
    for text, label in (("lost", "card_lost"), ("arri", "card_arrival")):
        page.keyboard.type(text)
        given[last := press(page, "Enter")] = label
    page.keyboard.press("Control+Shift+Z")
    for key in ("x", "Control+z"):
        page.keyboard.press(key)
    expect(page.locator("#search")).to_have_value("")
    assert at_rest(page) == given
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(f"Saved {last}")
    for key in ("x", "Backspace"):
        page.keyboard.press(key)
    press(page, "Control+z")
    expect(page.get_by_role("status")).to_have_text(f"Withdrew card_arrival from {last}")


def test_a_tab_reports_and_undoes_only_its_own_answers(project, page, visit):
    visit()
    other = page.context.new_page()
    other.goto(page.url)
    given = {press(page, "2"): "billing", press(page, "3"): "delivery"}
    same = press(other, "2")
    expect(other.get_by_role("status")).to_have_text(f"Saved {same} as billing, as it was")
    press(other, "u")
    expect(other.get_by_role("button", name="Undo")).to_have_count(0)
    assert answers() == given


def test_past_answers_are_found_and_a_correction_leads_back(albl, project, page, visit):
    albl("rename p.albl billing card_arrival")
    tell(albl, {"0015": "card_arrival", "0016": "product", "0017": "product", "0018": "?"})
    visit("answers")
    words = read_rows("data.csv")[15]["message"].upper().split()[::-1]
    items = page.locator("#answers li")
    for text, name in (
        ("15", "0015"),
        ("card arrival", "0015"),
        (" ".join(words), "0016"),
        ("?", "0018"),
    ):
        page.get_by_role("searchbox").fill(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(items.first).to_contain_text(name)
    expect(items).to_have_count(1)
    expect(items).to_contain_text("channel:")
    page.goto(page.url.replace("%3F", "zebra"))
    expect(page.get_by_text("No answer matches")).to_be_visible()

    page.get_by_role("searchbox").fill("")
    with page.expect_navigation():
        page.get_by_label("Class", exact=True).select_option("product")
    with page.expect_navigation():
        items.filter(has_text="0016").get_by_role("link").click()
    page.keyboard.press("1")
    expect(items).to_have_count(1)
    expect(page.get_by_role("status")).to_have_text("Saved 0016 as account in place of product")
    page.keyboard.press("u")
    expect(items).to_have_count(2)


def test_an_audit_is_cancelled_and_the_last_result_stays(albl, project, page, visit):
    albl.label(10)
    albl.label(20, "--audit")
    albl("ask p.albl -n 100 -o open.csv")
    visit()
    page.get_by_label("Rows to audit").fill("500")
    page.get_by_role("button", name="Start an audit").click()
    expect(page.locator("#accuracy")).to_contain_text("50 rows to go")
    expect(page.locator("#accuracy")).to_contain_text("from 20 audited rows")
    press(page, "1")
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Cancel the audit").click()
    page.get_by_role("button", name="End the audit now").click()
    expect(page.locator("#accuracy")).not_to_contain_text("to go")
    page.get_by_label("Rows to audit").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#accuracy")).to_contain_text("1 row to go")
    press(page, "2")
    expect(page.locator("#accuracy")).to_contain_text("from 1 audited row")
    expect(page.locator("#accuracy")).to_contain_text("from 20 audited rows")


@pytest.mark.parametrize(("rows", "budget"), [(3, 100), (80, 3)])
def test_the_end_offers_the_result(albl, page, visit, rows, budget):
    write_rows("data.csv", read_rows("data.csv")[:rows])
    albl(f"init data.csv p.albl --id id --classes a,b --budget {budget}")
    visit()
    for key in "12":
        press(page, key)
    page.keyboard.press("1")
    expect(page.locator("#progress")).to_have_text("3 of 3 labels")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    albl(page.locator("#done code").inner_text().removeprefix("albl "))
    assert read_rows(download.value.path()) == read_rows(download.value.suggested_filename)


@pytest.mark.parametrize("width", [360, 1280])
def test_long_rows_have_a_cue_and_move_no_button(albl, page, visit, width):
    texts = ["short", "a longer text " * 9, "a very long text " * 400]
    write_rows("data.csv", [{"id": "x" * 9**n, "text": text} for n, text in enumerate(texts)])
    albl("init data.csv p.albl --id id --text text --classes a,b")
    page.set_viewport_size({"width": width, "height": 700})
    visit()
    address, boxes, cue = page.url, [], page.locator("#row .more")
    for row in range(3):
        page.goto(f"{address}rows/{row}")
        boxes.append(page.get_by_role("button", name="1 a").bounding_box())
        expect(cue).to_be_visible(visible=row == 2)
    assert boxes[0] == boxes[1] == boxes[2]
    assert boxes[0]["y"] < 650
    for _ in range(40):
        page.keyboard.press("PageDown")
    expect(cue).to_be_hidden()
    assert page.get_by_role("button", name="1 a").bounding_box() == boxes[0]


def test_letters_typed_during_a_slow_answer_stay_and_a_hang_is_named(page, many):
    page.clock.install()
    held, first = hold_answers(page), shown(page)
    page.keyboard.type("lost\ntop u")
    page.clock.fast_forward(4000)
    expect(page.get_by_role("alert")).to_contain_text("may not be saved")
    held.pop().continue_()
    page.unroute("**/answer")
    expect(page.locator("#row-id")).not_to_have_text(first)
    expect(page.get_by_role("alert")).to_be_hidden()
    page.keyboard.type("p")
    expect(page.locator("#search")).to_have_value("top up")
    second = press(page, "Enter")
    assert answers() == {first: "card_lost", second: "top_up_failed"}


def test_a_twin_class_gets_a_warning(page, many):
    given = {}
    for button, label in (
        ("Use card_arrival", "card_arrival"),
        ("Add card arrival too", "card arrival"),
    ):
        page.get_by_label("New class").fill("card arrival")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("looks like the class 'card_arrival'")
        assert answers() == given
        given[name := shown(page)] = label
        page.get_by_role("button", name=button).click()
        expect(page.locator("#row-id")).not_to_have_text(name)
    assert answers() == given


def test_keys_work_on_other_layouts(project, page, visit):
    visit()
    for key, code, expected in (
        ("ы", "KeyS", ["?"]),
        ("é", "Digit2", ["?", "billing"]),
        ("\u0433", "KeyU", ["?"]),
    ):
        page.wait_for_timeout(160)
        page.dispatch_event("body", "keydown", {"key": key, "code": code})
        assert list(at_rest(page).values()) == expected


def test_review_and_rename_by_key(albl, project, page, visit):
    truth = {row["id"]: topic(row["message"]) for row in read_rows("data.csv")[:30]}
    tell(albl, truth, "--by ann")
    tell(albl, dict.fromkeys(["0001", "0002", "0003"], "legal"), "--by bob --new-classes")
    visit("review")
    expect(page.locator("#doubt")).to_have_text(f"ann: {truth['0001']}; bob: legal")
    assert [press(page, key) for key in ("ArrowRight", "Enter", "2")] == ["0001", "0002", "0003"]
    assert answers() == truth | {"0001": "legal", "0002": "legal", "0003": "billing"}
    assert albl.status()["disagreements"] == 1

    with page.expect_navigation():
        page.get_by_role("link", name="Classes").click()
    page.get_by_label("New name for legal").fill("account")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.get_by_label("New name for legal").press("Enter")
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_role("status")).to_have_text("legal is now account.")
    assert answers()["0002"] == "account"
