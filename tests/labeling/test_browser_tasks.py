import pytest

from labeling_support import TAGS, answers, read_rows, tell

expect = pytest.importorskip("playwright.sync_api").expect


def press(page, *keys):
    """Glance at the row first, or the page takes an Enter for half of a double press."""
    page.wait_for_timeout(160 if keys[1:] else 520)
    for key in keys:
        page.keyboard.press(key)


def answer(page, *keys):
    """Press keys of which the last leads on, and return the row's id."""
    name = page.locator("#row-id").inner_text()
    press(page, *keys)
    expect(page.locator("#row-id")).not_to_have_text(name)
    return name


def exported(albl):
    albl("export p.albl -o all.csv")
    return {row["id"]: row["label"] for row in read_rows("all.csv") if row["source"] == "given"}


def test_tags_by_keys_alone(albl, page, visit):
    albl(f"init data.csv p.albl --id id --task tags --classes {TAGS}")
    visit()
    given = {answer(page, "3", "1", "Enter"): "billing;phone"}
    given[answer(page, "Enter")] = "-"
    given[answer(page, "1", "2", "1", "Enter")] = "delivery"
    skipped = answer(page, "4", "s")
    given[answer(page, "4", "n", *"us 1", "Enter", "2", "Enter")] = "delivery;product;us 1"
    slip = answer(page, "1", "Enter")
    answer(page, "u")
    expect(page.locator("#row-id")).to_have_text(slip)
    expect(page.locator("#ticked")).to_have_text("no tag")
    given[answer(page, "5", "Enter")] = "us 1"
    assert exported(albl) == given
    assert answers()[skipped] == "?"


def test_a_bounced_or_held_enter_gives_no_row_no_tag(albl, page, visit):
    albl(f"init data.csv p.albl --id id --task tags --classes {TAGS}")
    visit()
    # The second press comes at once when the next row appears, however slow the computer is.
    page.evaluate("""document.addEventListener("screen", () => document.body.dispatchEvent(
        new KeyboardEvent("keydown", {key: "Enter", code: "Enter", bubbles: true})))""")
    first = page.locator("#row-id").inner_text()
    page.keyboard.press("1")
    page.keyboard.down("Enter")
    expect(page.locator("#row-id")).not_to_have_text(first)
    page.wait_for_timeout(600)
    page.keyboard.down("Enter")
    page.wait_for_timeout(300)
    assert answers() == {first: "billing"}


def test_many_tags_are_searched_and_a_new_one_is_added(albl, page, visit):
    albl(f"init data.csv p.albl --id id --task tags --classes {TAGS},card_lost,card,a,b,c,d,e")
    page.set_viewport_size({"width": 360, "height": 700})
    visit()
    expect(page.locator("#search")).to_be_focused()
    given = {answer(page, *"card", "Enter", *"pho", "Enter", "Enter"): "card;phone"}
    given[answer(page, "Enter")] = "-"
    keys = [*"lost", "Enter", *"bil", "Enter", *"bil", "Enter", *"<i>vip", "Enter", "Enter"]
    given[answer(page, *keys, "Enter")] = "<i>vip;card_lost"

    press(page, *"pho", "Enter", *"biling", "Enter", "Enter", "Enter")
    expect(page.locator("#alert")).to_contain_text("looks like the tag 'billing'")
    given[answer(page, "Tab", "Enter")] = "billing;phone"
    assert exported(albl) == given
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_review_saves_the_tags_as_they_are_ticked(albl, page, visit):
    albl(f"init data.csv p.albl --id id --task tags --classes {TAGS}")
    tell(albl, dict.fromkeys(["0001", "0002", "0003"], "billing"), "--by ann")
    tell(albl, dict.fromkeys(["0001", "0002", "0003"], "phone"), "--by bob", "b.csv")
    visit("review")
    given = {answer(page, "1", "Enter"): "billing;phone", answer(page, "Enter"): "phone"}
    assert given.items() <= answers().items()
    assert albl.status()["disagreements"] == 1


def test_numbers_by_keys_alone(albl, page, visit):
    albl("init data.csv p.albl --id id --task number")
    visit()
    given = {answer(page, *"2,5", "Enter"): "2.5", answer(page, *"-0.75", "Enter"): "-0.75"}
    page.keyboard.press("Enter")  # An empty field saves nothing.
    skipped = answer(page, "s")
    slip = answer(page, *"99", "Enter")
    answer(page, "u")
    expect(page.locator("#row-id")).to_have_text(slip)
    given[answer(page, *"1e3", "Enter")] = "1000"

    for key in (*"1,000", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#alert")).to_contain_text("two ways")
    expect(page.locator("#number")).to_have_value("1,000")
    given[answer(page, "Tab", "Tab", "Enter")] = "1000"
    expect(page.locator("#number")).to_have_value("")
    page.keyboard.press("g")
    expect(page.locator("#guess")).to_be_visible()
    given[answer(page, "7", "Enter")] = "7"
    assert exported(albl) == given
    assert answers()[skipped] == "?"


def test_digits_that_are_typed_ahead_are_not_lost(albl, page, visit):
    albl("init data.csv p.albl --id id --task number")
    visit()
    held = []
    page.route("**/answer", lambda route: held.append(route), times=1)
    first = page.locator("#row-id").inner_text()
    with page.expect_request("**/answer"):
        for key in ("5", "Enter", "1"):
            page.keyboard.press(key)
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#row-id")).not_to_have_text(first)
    second = answer(page, "2", "Enter")
    assert answers() == {first: "5", second: "12"}


def test_a_review_confirms_or_corrects_a_number(albl, page, visit):
    albl("init data.csv p.albl --id id --task number")
    tell(albl, dict.fromkeys(["0001", "0002", "0003"], 1), "--by ann")
    tell(albl, dict.fromkeys(["0001", "0002", "0003"], 2), "--by bob", "b.csv")
    visit("review")
    given = {answer(page, "3", "Enter"): "3", answer(page, "Enter"): "2"}
    assert given.items() <= answers().items()
    assert albl.status()["disagreements"] == 1
