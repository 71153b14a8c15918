import time
from datetime import timedelta

import pyotp
import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from django.utils import timezone

from coding_app.accounts.models import AccessRecord
from tests.support import PASSWORD

SSO_SECRET = "a secret that only the proxy knows"


def sign_in(client, name="cody", password=PASSWORD, **extra):
    return client.post("/sign-in/", {"username": name, "password": password, **extra})


def is_signed_in(client, **headers):
    return client.get("/profile/", headers=headers).status_code == 200


def test_signing_in_and_out_is_logged_but_a_mistyped_name_is_not_kept(client, coder):
    sign_in(client, PASSWORD, "")
    sign_in(client, PASSWORD, "x")
    sign_in(client, password="wrong")
    assert not is_signed_in(client)
    sign_in(client)
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert list(AccessRecord.objects.order_by("pk").values_list("username", "action", "address")) == [
        ("", "sign_in_failed", "127.0.0.1"),
        ("cody", "sign_in_failed", "127.0.0.1"),
        ("cody", "sign_in", "127.0.0.1"),
        ("cody", "sign_out", "127.0.0.1"),
    ]


def test_lockout_is_by_user_and_lifts_by_itself(client, coder, other_coder, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(client, password="wrong")
    assert "within 15 minutes" in sign_in(client).text and not is_signed_in(client)
    assert sign_in(Client(), "cora").status_code == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - settings.AXES_COOLOFF_TIME)
    assert sign_in(client).status_code == 302


def test_an_admin_sees_a_lockout_and_can_lift_it(client, coder, admin, client_for, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(client, password="wrong")
    assert "Locked" in client_for(admin).get("/users/").text
    client_for(admin).post(f"/users/{coder.pk}/unlock/")
    assert sign_in(client).status_code == 302


def test_work_postpones_the_idle_sign_out_and_polling_does_not(client, coder):
    sign_in(client)
    soon = timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=soon)
    assert is_signed_in(client, hx_request="true") and Session.objects.get().expire_date == soon
    assert is_signed_in(client) and Session.objects.get().expire_date > soon + timedelta(minutes=25)

    Session.objects.update(expire_date=timezone.now())
    assert client.get("/profile/").url == "/sign-in/?next=/profile/"
    assert client.post("/profile/", headers={"sec-fetch-mode": "cors"}).status_code == 401


def test_pages_are_never_cached_or_framed_and_allow_no_inline_script(client_for, coder):
    response = client_for(coder).get("/profile/")
    assert "no-store" in response["Cache-Control"]
    policy = response["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


@pytest.fixture
def phone(coder):
    coder.totp_secret = pyotp.random_base32()
    coder.save()
    return pyotp.TOTP(coder.totp_secret)


def test_two_step_sign_in_needs_the_password_and_then_a_code_that_works_once(client, phone):
    code = phone.now()
    assert client.post("/sign-in/code/", {"code": code}).url == "/sign-in/"
    assert sign_in(client, next="/profile/").url == "/sign-in/code/" and not is_signed_in(client)
    assert client.post("/sign-in/code/", {"code": f"{code[:3]} {code[3:]}"}).url == "/profile/"
    assert is_signed_in(client)

    again = Client()
    sign_in(again)
    assert "has been used" in again.post("/sign-in/code/", {"code": code}).text and not is_signed_in(again)


def test_wrong_codes_lock_the_account_even_between_right_passwords(client, phone, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(client)
        client.post("/sign-in/code/", {"code": phone.at(int(time.time()) - 3600)})
    assert client.post("/sign-in/code/", {"code": phone.now()}).status_code == 429
    assert not is_signed_in(client)


def test_the_single_sign_on_header_is_ignored_by_default(client, coder):
    assert not is_signed_in(client, x_remote_user="cody", x_coder_sso_secret="")


def test_single_sign_on_trusts_only_the_proxy_and_only_for_existing_users(client, coder, admin, settings):
    settings.SSO_HEADER, settings.SSO_SECRET = "X-Remote-User", SSO_SECRET
    assert not is_signed_in(client, x_remote_user="ada")
    assert not is_signed_in(client, x_remote_user="ada", x_coder_sso_secret="a guess")

    def page_as(name, path):
        return client.get(path, headers={"x-remote-user": name, "x-coder-sso-secret": SSO_SECRET}).status_code

    assert page_as("ADA", "/users/") == 200
    assert page_as("cody", "/users/") == 403  # The next person at this browser does not inherit the session.
    assert page_as("stranger", "/profile/") == 403
    assert not is_signed_in(client)


def test_the_proxys_header_signs_in_no_api_call_and_its_session_lasts_only_with_it(client, make_user, settings):
    settings.SSO_HEADER, settings.SSO_SECRET = "X-Remote-User", SSO_SECRET
    make_user("José")
    named = {"x-remote-user": "JOSÉ".encode().decode("latin-1"), "x-coder-sso-secret": SSO_SECRET}
    assert client.get("/api/v1/queue", headers=named).status_code == 401 and "sessionid" not in client.cookies
    assert client.get("/profile/", headers=named).status_code == 200
    assert not is_signed_in(client)
