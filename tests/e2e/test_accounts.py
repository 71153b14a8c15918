import time

import pyotp
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import sign_in

pytestmark = pytest.mark.slow

OWN_PASSWORD = "purple staple kettle"


def test_an_admin_adds_a_user_who_chooses_a_password_and_turns_on_two_step(stack, open_page):
    admin = open_page(stack, "ada")
    admin.goto("/users/")
    admin.get_by_label("Username").fill("nina")
    admin.get_by_role("button", name="Add user").click()
    temporary = admin.locator("#temporary-password").inner_text()

    page = open_page(stack)
    sign_in(page, "nina", temporary)
    page.get_by_label("Current password").fill(temporary)
    page.get_by_label("New password", exact=True).fill(OWN_PASSWORD)
    page.get_by_label("New password confirmation").fill(OWN_PASSWORD)
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_text("Your password is changed")).to_be_visible()

    page.goto("/profile/two-step/")
    phone = pyotp.TOTP(page.locator("#totp-key").inner_text())
    page.get_by_label("Six-digit code").fill(phone.now())
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_text("Two-step sign-in is on.")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "nina", OWN_PASSWORD)
    page.get_by_label("Six-digit code").fill(phone.at(int(time.time()), counter_offset=1))  # The last one is spent.
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="nina")).to_be_visible()


def test_the_admins_pages_have_no_serious_accessibility_fault(stack, open_page):
    page, faults = open_page(stack, "ada"), []
    for path in ["/sign-in/", "/profile/", "/users/", "/users/1/", "/access-log/", "/status/", "/erase/"]:
        page.goto(path)
        violations = Axe().run(page).response["violations"]
        faults += [(path, fault["id"]) for fault in violations if fault["impact"] in ("serious", "critical")]
    assert faults == []


def test_the_status_page_stops_saying_ready_when_it_cannot_know(stack, open_page):
    page = open_page(stack, "ada")
    page.clock.install()
    page.goto("/status/")
    ready, banner = page.get_by_text("the workers and the model are ready"), page.locator("#out-of-date")
    page.context.set_offline(True)
    page.clock.run_for(6000)
    expect(banner).to_contain_text("the server is not answering")
    expect(ready).to_be_hidden()
    page.context.set_offline(False)
    page.clock.run_for(6000)
    expect(ready).to_be_visible()
    page.context.clear_cookies(name="sessionid")
    page.clock.run_for(6000)
    expect(banner).to_contain_text("your sign-in has expired")
    expect(ready).to_be_hidden()


def test_a_long_name_fits_and_a_reload_shows_the_same_password(stack, open_page):
    page = open_page(stack, "ada")
    page.goto("/users/")
    page.get_by_label("Username").fill("w" * 150)
    page.get_by_role("button", name="Add user").dblclick()
    password = page.locator("#temporary-password").text_content()
    page.reload()
    expect(page.locator("#temporary-password")).to_have_text(password)
    page.get_by_role("link", name="Back to users").click()
    assert page.locator(".card.flush").evaluate("card => card.scrollWidth <= card.clientWidth")
