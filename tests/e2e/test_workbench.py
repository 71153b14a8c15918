"""Reviewing charts in a browser. Their suggestions are the fixed ones of tests.charts.samples."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.charts.samples import NOTE
from tests.support import PASSWORD

# Each test has a coder of its own, with two charts assigned, so that tests never claim one another's.
CODERS = ["keys", "holder", "audited", "marker", "careful", "tabs", "looker"]
ADD_CHARTS = """
import json
from django.db import transaction
from coding_app.accounts.models import User
from coding_app.charts.models import Chart
from coding_app.registry.services import active_version
from tests.charts.samples import scored_chart, scores
topics = active_version().training_settings["topics"]
paths = {{}}
with transaction.atomic():
    for user in User.objects.filter(username__in={coders!r}):
        result = scores(topic_mix=[1 / topics] * topics)
        charts = [scored_chart(f"{{user}}-{{number}}", result=result, age=70, sex="M") for number in (1, 2)]
        Chart.objects.filter(pk__in=[chart.pk for chart in charts]).update(assignee=user)
        paths[user.username] = charts[0].get_absolute_url()
print(json.dumps(paths))
"""


@pytest.fixture(scope="module")
def paths(stack):
    stack.add_users(dict.fromkeys(CODERS, "coder"))
    return json.loads(stack.python(ADD_CHARTS.format(coders=CODERS)))


@pytest.fixture
def open_chart(stack, paths, open_page):
    def open_as(name):
        page = open_page(stack, name)
        page.goto(paths[name])
        return page

    return open_as


def row(page, code):
    return page.locator(f'.code-row[data-code="{code}"]')


def expect_codes(page, *codes):
    expect(page.locator("#coded .line > .code")).to_have_text(list(codes))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#save-state")).to_have_text("All changes saved")


def expect_current(page, code):
    expect(row(page, code)).to_be_focused()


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
    press(page, "Shift+F")
    expect(page.locator("#trouble")).to_contain_text("Sex conflict: 174.9")
    press(page, "v")
    page.keyboard.type("Documented")
    press(page, "Enter", "Shift+F")
    expect(page.get_by_role("heading", name="keys-2")).to_be_visible()

    page.goto(paths["keys"] + "sheet/")
    expect(page.locator("table").first.locator(".code")).to_have_text(
        ["427.31", "428.23", "401.9", "276.1", "250.00", "174.9"]
    )
    expect(page.get_by_role("row", name="428.23").first.get_by_role("cell").nth(3)).to_have_text("Y")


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


def test_an_audit_is_returned_and_settled(stack, open_page, open_chart):
    coder = open_chart("audited")
    coder.get_by_role("button", name="Finish").click()
    expect(coder.get_by_role("heading", name="audited-2")).to_be_visible()

    auditor = open_page(stack, "audrey")
    auditor.get_by_role("link", name="Audits").click()
    auditor.get_by_label("Finished by").select_option(label="audited")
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


def test_an_outage_a_lost_reply_a_refresh_and_an_expired_sign_in_lose_nothing(open_chart):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = open_chart("careful")
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/act/", lose_the_reply)
    page.get_by_role("button", name="Accept 427.31").click()
    page.get_by_role("button", name="Accept 285.9").click()
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    expect(page.locator("#save-state")).to_have_text("2 changes not saved")
    page.reload()
    expect(page.locator("#save-state")).to_have_text("2 changes not saved")
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    expect_codes(page, "428.9", "401.9", "486", "427.31", "285.9")

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Swap for 428.23").click()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill("careful")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect_codes(page, "428.23", "401.9", "486", "427.31", "285.9")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("row", name="Accepted 427.31")).to_have_count(1)

    page.goto("/charts/new/")
    page.get_by_label("Discharge summary").fill("Typed with care.")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Suggest codes").click()
    expect(page.get_by_role("alert")).to_contain_text("your sign-in has expired")
    expect(page.get_by_label("Discharge summary")).to_have_value("Typed with care.")


def test_a_stale_save_from_a_second_tab_gets_a_conflict_message(open_chart):
    first = open_chart("tabs")
    second = first.context.new_page()
    second.goto(first.url)
    first.get_by_role("button", name="Accept 427.31").click()
    expect_codes(first, "428.9", "401.9", "486", "427.31")
    second.get_by_role("button", name="Accept 285.9").click()
    expect(second.locator("#trouble")).to_contain_text("changed in another tab")
    expect_codes(second, "428.9", "401.9", "486", "427.31")
    second.get_by_role("button", name="Apply my change anyway").click()
    expect_codes(second, "428.9", "401.9", "486", "427.31", "285.9")


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(page.url, fault["id"], [node["html"] for node in fault["nodes"]][:3]) for fault in serious]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1920)])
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
