"""The keys that take many codes at once. The suggestions are the fixed ones of tests.charts.samples."""

import pytest
from playwright.sync_api import expect

from tests.e2e.bench import expect_codes, expect_current, expect_saved, press, row
from tests.e2e.test_workbench import serious_faults

pytestmark = pytest.mark.slow

CODERS = ["brisk", "severed", "repeated", "dissenter"]
SAMPLE = "guided_scores"
SURE = ["427.31", "402.91", "428.23", "V16.3"]
CONFIRMED = {"402.91": "Y", "427.31": "N", "428.23": "Y", "V16.3": ""}


def stored(stack, name):
    """The chart's revision, and its codes in order with their indicators."""
    chart = stack.api(name).get(f"/api/v1/decisions/{name}-1").json()
    codes = [(each["code"], each["present_on_admission"]) for each in chart["decisions"] if each["position"]]
    return chart["revision"], codes


def test_a_chart_is_coded_with_two_keys_and_two_answers(stack, open_chart):
    page = open_chart("brisk")
    expect(page.locator("#proposals")).to_contain_text("It is the first discharge diagnosis.")
    expect(row(page, "285.9").locator("q")).to_contain_text("Mild <b>anemia</b>")
    assert serious_faults(page) == []
    press(page, "Shift+A")
    expect_codes(page, *SURE)
    expect(row(page, "427.31").get_by_text("It began in the stay.")).to_be_visible()
    assert serious_faults(page) == []
    assert stored(stack, "brisk") == (1, [(code, "") for code in SURE])
    press(page, "y")
    expect(page.locator("#proposals")).to_be_hidden()
    assert stored(stack, "brisk") == (2, list(CONFIRMED.items()))
    press(page, "u")
    expect_codes(page, *SURE)
    press(page, "u")
    expect_codes(page)

    press(page, "Shift+A")
    expect_current(page, "250")
    expect(row(page, "250").get_by_role("group", name="Which type?")).to_contain_text("Type II")
    press(page, "2")
    page.get_by_role("button", name="Acute posthemorrhagic").click()
    press(page, "Shift+P")
    assert stored(stack, "brisk")[1] == [(code, "") for code in (*CONFIRMED, "250.01", "285.1")]


def test_in_a_cut_the_keys_act_on_what_is_shown(stack, open_chart):
    page = open_chart("severed")
    page.route("**/act/", lambda route: route.abort())
    row(page, "428.23").get_by_role("button", name="Reject").click()
    page.keyboard.press("Enter")
    expect(page.locator("#accept-sure")).to_contain_text("Accept 3 sure")
    for key in ("Shift+A", "Shift+A", "y", "y", "u"):  # A second press finds nothing left to do.
        page.keyboard.press(key)
    expect_codes(page, "427.31", "402.91", "V16.3")
    page.keyboard.press("y")
    page.reload()
    expect_codes(page, "402.91", "427.31", "V16.3")
    expect(row(page, "V16.3")).to_contain_text("Not saved")
    expect(page.get_by_label("Present on admission, 427.31")).to_have_value("N")
    expect(page.locator("#trouble")).to_contain_text("Confirm 402.91 as principal and POA 427.31 N, 402.91 Y")
    page.unroute_all()
    expect_saved(page)
    assert stored(stack, "severed") == (5, [("402.91", "Y"), ("427.31", "N"), ("V16.3", "")])


def test_a_request_whose_reply_is_lost_is_sent_again_and_done_once(stack, open_chart):
    page, sent = open_chart("repeated"), []

    def lose_each_first_reply(route):
        token = route.request.post_data_json["token"]
        is_repeat, response = token in sent, route.fetch()
        sent.append(token)
        return route.fulfill(response=response) if is_repeat else route.abort()

    page.route("**/act/", lose_each_first_reply)
    press(page, "Shift+A", "y")
    assert len(sent) == 4 and stored(stack, "repeated") == (2, list(CONFIRMED.items()))
    page.unroute_all()
    press(page, "u", "u")
    expect_codes(page)


def test_confirming_keeps_the_coders_own_choices_even_before_they_are_saved(stack, open_chart):
    page = open_chart("dissenter")
    page.context.set_offline(True)
    page.keyboard.press("Shift+A")
    row(page, "428.23").locator(".title").click()
    page.keyboard.type("pooo")
    expect(page.locator("#proposed-principal")).to_be_hidden()
    page.keyboard.press("y")
    page.context.set_offline(False)
    expect_saved(page)
    assert stored(stack, "dissenter")[1] == [("428.23", "U"), ("427.31", "N"), ("402.91", "Y"), ("V16.3", "")]
