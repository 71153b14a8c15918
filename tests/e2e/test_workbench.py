"""Reviewing charts in a browser. Their suggestions are the fixed ones of tests.charts.samples."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.charts.samples import NOTE
from tests.e2e.bench import expect_codes, expect_current, finish_with_open_flags, press, row

CODERS = ["keys", "holder", "audited", "marker", "noticed", "typist", "erased", "looker"]


def test_a_whole_chart_by_keyboard_alone(stack, paths, open_page):
    page = open_page(stack, "keys")
    expect(page.get_by_role("button", name="Next chart")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".bench-head")).to_contain_text("In progress · keys")
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    press(page, "Escape", "g", "g")
    expect_current(page, "486")
    press(page, "g", "g", "1")
    expect_codes(page, "428.23", "401.9", "486")
    expect_current(page, "428.23")
    press(page, "o", "j", "a", "r", "ArrowDown", "Enter")
    expect(row(page, "486")).to_contain_text("Ruled out")
    expect_current(page, "427.31")
    press(page, "a", "1", "a")
    expect_codes(page, "428.23", "401.9", "427.31", "250.00", "285.9")
    press(page, "u")
    expect_codes(page, "428.23", "401.9", "427.31", "250.00")

    press(page, "/")
    page.keyboard.type("hypokalmia")
    page.keyboard.press("Enter")
    expect_current(page, "276.8")
    press(page, "[", "s")
    expect(page.locator('#found [data-pick="276.8"]')).to_be_focused()
    expect(page.locator('#found [data-pick="276.8"]')).to_contain_text("%")
    press(page, "ArrowLeft")
    expect(page.locator('#found [data-open="276"]')).to_be_focused()
    press(page, "ArrowRight")
    expect(page.locator('#found [data-pick="276.0"]')).to_be_focused()
    press(page, "ArrowDown", "Enter")
    expect_current(page, "276.1")
    press(page, "k", "p")
    expect_codes(page, "427.31", "428.23", "401.9", "276.1", "250.00")

    press(page, "/")
    page.keyboard.type("174.9")
    page.keyboard.press("Enter")
    expect_current(page, "174.9")
    for added in ("276.1", "174.9"):  # The model doubts both, a moment after they were added.
        expect(row(page, added)).to_have_attribute("data-flagged", "")
    finish_with_open_flags(page)
    expect(page.locator("#trouble")).to_contain_text("Sex conflict: 174.9")
    press(page, "v")
    page.keyboard.type("Documented")
    press(page, "Enter", "a", "g", "a", "Shift+F")
    expect(page.get_by_role("heading", name="keys-2")).to_be_visible()

    page.goto(paths["keys"] + "sheet/")
    expect(page.locator("table").first.locator(".code")).to_have_text(
        ["427.31", "428.23", "401.9", "276.1", "250.00", "174.9"]
    )
    expect(page.get_by_role("row", name="428.23").first.get_by_role("cell").nth(3)).to_have_text("Y")


@pytest.mark.slow
def test_a_hold_and_the_addendum_that_answers_it(open_chart):
    page = open_chart("holder")
    press(page, "h")
    page.keyboard.type("Which type of diabetes?")
    page.reload()
    expect(page.locator("#reason-text")).to_have_value("Which type of diabetes?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="holder-2")).to_be_visible()
    page.goto("/queue/?state=held")
    expect(page.get_by_role("row", name="holder-1")).to_contain_text("Which type of diabetes?")
    page.get_by_role("link", name="holder-1").click()
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Accept 427.31").click()
    expect_codes(page, "428.9", "401.9", "486", "427.31")
    page.get_by_role("link", name="Addendum").click()
    page.get_by_label("New text").fill("The patient also has gout.")
    page.get_by_role("button", name="Add to the note").click()
    expect(page.locator(".addendum mark")).to_contain_text(["gout"])
    expect_codes(page, "428.9", "401.9", "486", "427.31")


@pytest.mark.slow
def test_an_audit_is_returned_and_settled(stack, open_page, open_chart):
    coder = open_chart("audited")
    finish_with_open_flags(coder)
    expect(coder.get_by_role("heading", name="audited-2")).to_be_visible()

    auditor = open_page(stack, "audrey")
    auditor.get_by_role("link", name="Audits").click()
    auditor.get_by_label("Coded by").select_option(label="audited")
    auditor.get_by_role("button", name="Draw a sample").click()
    auditor.get_by_role("link", name="audited-1").click()
    auditor.get_by_label("What is wrong with 486").fill("It was ruled out.")
    assert serious_faults(auditor) == []
    auditor.get_by_role("button", name="Return to the coder").click()
    expect(auditor.get_by_role("row", name="audited-1")).to_contain_text("Returned to the coder")

    coder.get_by_role("link", name="Queue").click()
    coder.get_by_role("link", name="audited-1").click()
    expect(coder.locator(".attention")).to_contain_text("486: It was ruled out.")
    coder.get_by_role("button", name="Reject 486").click()
    coder.get_by_role("button", name="Save").click()
    expect_codes(coder, "428.9", "401.9")
    coder.get_by_role("link", name="Open the audit").click()
    coder.get_by_label("Your answer").fill("Agreed, and removed.")
    coder.get_by_role("button", name="Answer and finish the chart").click()
    expect(coder.get_by_role("row", name="audited-1")).to_contain_text("Back with the auditor")

    auditor.get_by_role("link", name="audited-1").click()
    expect(auditor.get_by_text("Agreed, and removed.")).to_be_visible()
    expect(auditor.get_by_role("row", name="486")).to_contain_text("Removed")
    auditor.get_by_role("button", name="Settle").click()
    expect(auditor.get_by_text("The audit of audited-1 is settled.")).to_be_visible()


@pytest.mark.slow
def test_highlights_are_right_after_an_emoji_and_in_crlf_text(open_chart):
    page = open_chart("marker")
    assert page.locator("#note").text_content() == NOTE
    row(page, "427.31").locator(".title").click()
    assert page.locator("mark.lit").all_text_contents() == ["atrial fibrillation"]
    page.locator("mark", has_text="Hypertension").last.click()
    expect_current(page, "401.9")
    assert page.locator("mark.lit").all_text_contents() == ["Hypertension"] * 2
    expect(page.locator("mark.negated", has_text="pneumonia")).to_have_css("text-decoration-line", "line-through")
    expect(page.locator("mark.family")).to_have_text("breast cancer")

    page.evaluate("""() => {
        const words = [...document.querySelectorAll("#note mark")].at(-1).nextSibling;
        const start = words.data.indexOf(" low potassium ");
        getSelection().setBaseAndExtent(words, start, words, start + " low potassium ".length);
    }""")
    expect(page.locator("#selection")).to_contain_text("low potassium")
    press(page, "e")
    page.reload()
    assert page.locator('mark.attached[data-codes="401.9"]').all_text_contents() == ["low potassium"]


@pytest.mark.slow
def test_notices_leave_the_list_of_codes_its_room(stack, open_chart):
    page, api = open_chart("noticed"), stack.api("noticed")
    room = page.locator(".codes-pane").bounding_box()["height"]
    for question in range(6):
        api.post("/api/v1/queue/hold", json={"id": "noticed-1", "reason": f"Question {question}. " * 30})
        api.post("/api/v1/queue/resume", json={"id": "noticed-1"})
    page.reload()
    expect(page.locator(".attention")).to_contain_text("Question 0")
    assert page.locator(".codes-pane").bounding_box()["height"] == room


@pytest.mark.slow
def test_a_letter_sets_present_on_admission_in_its_list(open_chart):
    page = open_chart("typist")
    page.get_by_label("Present on admission, 401.9").focus()
    press(page, "y")
    page.reload()
    expect(page.get_by_label("Present on admission, 401.9")).to_have_value("Y")


@pytest.mark.slow
def test_a_deleted_chart_leaves_every_screen(stack, open_chart):
    bench = open_chart("erased")
    sheet = bench.context.new_page()
    sheet.goto(bench.url + "sheet/")
    stack.manage("delete_patient", "erased-1", "--chart", "--yes")
    for page in (bench, sheet):
        expect(page.locator("main")).to_have_text("This chart has been deleted.")


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(page.url, fault["id"], [node["html"] for node in fault["nodes"]][:3]) for fault in serious]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1920)])
@pytest.mark.slow
def test_axe_finds_no_serious_fault_and_no_page_overflows(stack, paths, open_page, scheme, width):
    page = open_page(stack, "ada", color_scheme=scheme, viewport={"width": width, "height": 900})
    chart, faults = paths["looker"], []
    others = [chart + "?view=topics", chart + "history/", chart + "sheet/"]
    for path in ["/queue/", "/charts/new/", "/audits/", "/dashboard/", *others, chart]:
        page.goto(path)
        faults += serious_faults(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    press(page, "j")
    faults += serious_faults(page)
    press(page, "t")
    expect(page.locator("#found .option").first).to_be_focused()
    assert faults + serious_faults(page) == []
