import time

import pyotp
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import sign_in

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
