"""Every decision is saved in order, or stays on the screen until its author discards that one."""

import pytest
from playwright.sync_api import expect

from tests.charts.samples import SUBMITTED
from tests.e2e.bench import expect_codes, expect_current, expect_saved, finish_with_open_flags, press, row
from tests.support import PASSWORD
from tests.support.browser import sign_in
from tests.support.stack import wait_for

pytestmark = pytest.mark.slow

CODERS = [
    *("finisher", "postponer", "overtaken", "reopener", "amended", "expired", "slowed", "reasoner", "searcher"),
    *("careful", "twin", "rival", "undoer", "stranger"),
]


def accept(page, code):
    page.get_by_role("button", name=f"Accept {code}").click()


def stored(stack, name):
    return stack.api(name).get(f"/api/v1/decisions/{name}-1").json()


def listed(page):
    return page.locator("#trouble li strong")


def cut(page):
    page.route("**/charts/**", lambda route: route.abort())


def slow_down(page):
    conditions = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", conditions)


@pytest.mark.parametrize(("name", "state"), [("finisher", "finished"), ("postponer", "held")])
def test_decisions_after_finish_or_hold_in_a_cut_are_shown_and_saved(stack, open_chart, name, state):
    page = open_chart(name)
    page.context.set_offline(True)
    if state == "finished":
        finish_with_open_flags(page)
    else:
        page.keyboard.type("hWhich type?\n")
    accept(page, "427.31")
    accept(page, "285.9")
    expect(row(page, "285.9")).to_contain_text("Not saved")
    expect(listed(page)).to_contain_text(["Accept 427.31", "Accept 285.9", "Finish" if state == "finished" else "Hold"])
    page.context.set_offline(False)
    expect(page.get_by_role("heading", name=f"{name}-2")).to_be_visible()
    assert (stored(stack, name)["state"], stored(stack, name)["codes"]) == (state, [*SUBMITTED, "427.31", "285.9"])


def test_a_decision_made_while_finish_is_on_its_way_stays_on_the_screen(stack, open_chart):
    page, on_its_way = open_chart("overtaken"), []
    page.route("**/act/", lambda route: route.continue_() if on_its_way else on_its_way.append(route))
    finish_with_open_flags(page)
    accept(page, "427.31")
    on_its_way[0].continue_()
    expect(page.locator("#trouble")).to_contain_text("Accept 427.31 Not saved: This chart is finished")
    page.keyboard.type("cOne more\n")
    expect_saved(page)
    assert stored(stack, "overtaken")["codes"] == [*SUBMITTED, "427.31"]


def test_reopen_passes_a_change_that_was_refused_because_the_chart_is_finished(stack, open_chart):
    page = open_chart("reopener")
    stack.api("reopener").post("/api/v1/queue/finish", json={"id": "reopener-1"}).raise_for_status()
    accept(page, "427.31")
    page.get_by_role("button", name="Apply my change anyway").click()
    expect(page.locator("#trouble")).to_contain_text("Reopen it first")
    page.keyboard.type("cOne more\n")
    expect_saved(page)
    assert stored(stack, "reopener")["codes"] == [*SUBMITTED, "427.31"]


def test_after_an_addendum_each_waiting_change_is_listed_and_discarded_by_itself(stack, open_chart):
    page = open_chart("amended")
    cut(page)
    for code in ("427.31", "285.9", "401.9"):
        accept(page, code)
    stack.api("audrey").post("/api/v1/addenda/amended-1", json={"text": "Also gout."}).raise_for_status()
    page.unroute_all()
    expect(page.locator("#trouble")).to_contain_text("changed in another tab or by someone else")
    page.keyboard.press("Space")
    expect(listed(page)).to_have_text(["Accept 427.31", "Accept 285.9", "Accept 401.9"])
    page.get_by_role("button", name="Discard: Accept 285.9").click()
    page.get_by_role("button", name="Apply my changes anyway").click()
    expect_saved(page)
    decided = [each["code"] for each in stored(stack, "amended")["decisions"] if each["decision"]]
    assert decided == ["401.9", "427.31"]


def test_a_change_waits_through_an_expired_sign_in_and_another_users_and_a_closed_tab(stack, open_chart):
    page = open_chart("expired")
    page.context.clear_cookies(name="sessionid")
    accept(page, "427.31")
    expect(page.locator("#trouble")).to_contain_text("Your sign-in has expired")

    other = page.context.new_page()
    sign_in(other, "stranger")
    with page.expect_response("**/act/") as retry:
        pass
    assert retry.value.status == 401 and stored(stack, "expired")["codes"] == SUBMITTED
    expect(other.locator("#trouble")).to_be_hidden()
    page.close()

    other.get_by_role("button", name="Sign out").click()
    expect(other.locator("#trouble")).to_contain_text("1 unsaved change is kept in this browser")
    cut(other)
    sign_in(other, "expired")
    expect(other.locator("#trouble")).to_contain_text("expired-1: Accept 427.31")
    other.unroute_all()
    expect(other.locator("#trouble")).to_be_hidden()
    assert stored(stack, "expired")["codes"] == [*SUBMITTED, "427.31"]


def test_on_a_slow_network_keys_act_on_what_the_coder_sees(stack, open_chart):
    page = open_chart("slowed")
    slow_down(page)
    page.keyboard.type("j/274.9\npooo]]")
    expect_codes(page, "428.9", "401.9", "274.9", "486")
    expect_current(page, "274.9")
    page.keyboard.type("p")
    expect_saved(page)
    principal = stored(stack, "slowed")["decisions"][0]
    assert (principal["code"], principal["present_on_admission"]) == ("274.9", "U")


def test_an_undo_of_a_waiting_change_goes_with_it(stack, open_chart):
    page = open_chart("undoer")
    accept(page, "427.31")
    expect_saved(page)
    cut(page)
    accept(page, "285.9")
    page.keyboard.press("u")
    expect_codes(page, *SUBMITTED, "427.31")
    page.get_by_role("button", name="Discard: Accept 285.9").click()
    page.unroute_all()
    expect_saved(page)
    assert stored(stack, "undoer")["codes"] == [*SUBMITTED, "427.31"]


def test_a_reason_is_stored_as_it_was_given_also_after_a_reload(stack, open_chart):
    page = open_chart("reasoner")
    page.keyboard.type("jrIn my own words\n")
    expect_saved(page)
    press(page, "r", "ArrowDown")
    page.keyboard.type("by the scan")
    page.reload()
    press(page, "Enter")
    reasons = {each["code"]: each["reason"] for each in stored(stack, "reasoner")["decisions"] if each["reason"]}
    assert reasons == {"428.9": "In my own words", "401.9": "Ruled out: by the scan"}


def test_enter_repeats_a_search_that_failed_in_a_cut(open_chart):
    page = open_chart("searcher")
    page.context.set_offline(True)
    page.keyboard.type("/274.9")
    expect(page.locator("#found")).to_contain_text("did not answer")
    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect_codes(page, *SUBMITTED, "274.9")


def test_an_outage_a_lost_reply_a_refresh_and_an_expired_sign_in_lose_nothing(open_chart):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = open_chart("careful")
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/act/", lose_the_reply)
    accept(page, "427.31")
    accept(page, "285.9")
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    expect(page.locator("#save-state")).to_have_text("2 changes not saved")
    page.reload()
    expect(page.locator("#save-state")).to_have_text("2 changes not saved")
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    expect_saved(page)
    expect_codes(page, *SUBMITTED, "427.31", "285.9")

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Swap for 428.23").click()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill("careful")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect_codes(page, "428.23", "401.9", "486", "427.31", "285.9")
    expect_saved(page)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("row", name="Accepted 427.31")).to_have_count(1)

    page.goto("/charts/new/")
    page.get_by_label("Discharge summary").fill("Typed with care.")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Suggest codes").click()
    expect(page.get_by_role("alert")).to_contain_text("your sign-in has expired")
    expect(page.get_by_label("Discharge summary")).to_have_value("Typed with care.")


def test_two_tabs_of_one_browser_keep_in_step(stack, open_chart):
    first = open_chart("twin")
    second = first.context.new_page()
    second.goto(first.url)
    accept(first, "427.31")
    expect_codes(second, *SUBMITTED, "427.31")
    accept(second, "285.9")
    expect_codes(first, *SUBMITTED, "427.31", "285.9")
    wait_for(lambda: len(stored(stack, "twin")["codes"]) == 5, "both decisions", seconds=60)
    expect_saved(first)


def test_a_stale_save_from_another_browser_gets_a_conflict_message(stack, open_chart):
    first, second = open_chart("rival"), open_chart("rival")
    accept(first, "427.31")
    expect_saved(first)
    accept(second, "285.9")
    expect(second.locator("#trouble")).to_contain_text("changed in another tab")
    expect(row(second, "285.9")).to_contain_text("Not saved")
    second.get_by_role("button", name="Apply my change anyway").click()
    expect_saved(second)
    assert stored(stack, "rival")["codes"] == [*SUBMITTED, "427.31", "285.9"]
