"""The system's Chromium, driven by Playwright."""

import os
import shutil

from tests.support import PASSWORD

NAMES = ["chromium", "chromium-browser", "google-chrome"]
NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=NO_BACKGROUND_TRAFFIC)


def sign_in(page, name, password=PASSWORD):
    page.goto("/sign-in/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: not url.endswith("/sign-in/"))
