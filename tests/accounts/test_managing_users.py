import io

import pyotp
import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command

from coding_app.accounts import services, tokens, totp
from coding_app.accounts.models import ApiToken, User
from coding_app.common.errors import InputError
from tests.support import PASSWORD

NEW_PASSWORD = "purple staple kettle"


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue().splitlines()[-1]


def test_a_new_user_must_replace_the_temporary_password_before_anything_else(client, client_for, admin):
    temporary = client_for(admin).post("/users/", {"username": "nina", "role": "auditor"}).context["password"]
    client.post("/sign-in/", {"username": "nina", "password": temporary})
    assert client.get("/profile/").url == "/profile/password/"

    def change_to(password):
        fields = {"old_password": temporary, "new_password1": password, "new_password2": password}
        return client.post("/profile/password/", fields)

    assert "too short" in change_to("kettle").text
    assert "differs" in change_to(temporary).text
    change_to(NEW_PASSWORD)
    assert client.get("/profile/").status_code == 200
    assert User.objects.get(username="nina").can_audit


@pytest.mark.parametrize(("name", "words"), [("CODY", "is taken"), ("two words", "valid username")])
def test_a_bad_username_is_explained(client_for, admin, coder, name, words):
    assert words in client_for(admin).post("/users/", {"username": name, "role": "coder"}).text


def test_a_reset_ends_the_users_sessions(client_for, admin, coder):
    session = client_for(coder)
    password = client_for(admin).post(f"/users/{coder.pk}/reset-password/").context["password"]
    coder.refresh_from_db()
    assert coder.check_password(password) and coder.must_change_password
    assert session.get("/profile/").url.startswith("/sign-in/")


def test_deactivating_ends_sessions_and_tokens(client_for, admin, coder):
    session, secret = client_for(coder), tokens.create_token(actor=coder, owner=coder, name="script")
    client_for(admin).post(f"/users/{coder.pk}/", {"role": "coder"})
    assert session.get("/profile/").status_code == 302 and tokens.user_for_token(secret) is None


def test_the_last_admin_stays(admin, coder):
    with pytest.raises(InputError, match="only admin"):
        services.update_user(actor=admin, user=admin, role="coder", is_active=True)
    services.update_user(actor=admin, user=coder, role="admin", is_active=True)
    services.update_user(actor=admin, user=admin, role="admin", is_active=False)
    assert not admin.is_admin


def test_only_admins_manage_others(auditor, coder):
    tokens.create_token(actor=coder, owner=coder, name="script")
    for attempt in [
        lambda: services.create_user(actor=auditor, username="x", role="admin", password=None),
        lambda: services.update_user(actor=auditor, user=auditor, role="admin", is_active=True),
        lambda: services.reset_password(actor=auditor, user=coder),
        lambda: services.unlock(actor=auditor, user=coder),
        lambda: totp.disable(actor=auditor, user=coder),
        lambda: tokens.create_token(actor=auditor, owner=coder, name="x"),
        lambda: tokens.revoke_token(actor=auditor, token=ApiToken.objects.get()),
    ]:
        with pytest.raises(PermissionDenied):
            attempt()


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client_for, coder):
    client = client_for(coder)
    secret = client.post("/profile/", {"name": "Nightly export"}).context["secret"]
    assert tokens.user_for_token(secret) == coder
    assert secret not in client.get("/profile/").text + str(ApiToken.objects.values().get())
    client.post(f"/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert tokens.user_for_token(secret) is None


def test_two_step_is_turned_on_with_a_code_and_off_with_the_password(client_for, coder):
    client = client_for(coder)
    secret = client.get("/profile/two-step/").context["secret"]
    for path, fields, expected in [
        ("/profile/two-step/", {"code": "é"}, ""),
        ("/profile/two-step/", {"code": pyotp.TOTP(secret).now()}, secret),
        ("/profile/two-step/off/", {"password": "wrong"}, secret),
        ("/profile/two-step/off/", {"password": PASSWORD}, ""),
    ]:
        client.post(path, fields)
        assert User.objects.get().totp_secret == expected


def test_the_first_admin_is_made_once_and_never_takes_over_a_name(make_user):
    make_user("admin", "coder")
    name, password = services.create_first_admin()
    assert name == "admin2" and User.objects.get(username=name).check_password(password)
    assert services.create_first_admin() is None


def test_the_commands(db, monkeypatch):
    command("create_user", "robot", "--role", "coder", "--no-password")
    robot = tokens.user_for_token(command("create_token", "robot"))
    assert robot.username == "robot" and not robot.has_usable_password()

    monkeypatch.setattr("sys.stdin", io.StringIO(NEW_PASSWORD + "\n"))
    command("create_user", "pat", "--role", "admin", "--password-stdin")
    assert User.objects.get(username="pat").check_password(NEW_PASSWORD)
    for arguments in [("reset_password", "pat"), ("create_user", "sam", "--role", "coder")]:
        printed = command(*arguments).split()[-1]
        assert User.objects.get(username=arguments[1]).check_password(printed)

    with pytest.raises(CommandError, match="no user named nobody"):
        command("create_token", "nobody")
    with pytest.raises(CommandError, match="already exists"):
        command("create_user", "pat", "--role", "coder", "--no-password")


def test_reactivating_a_user_brings_back_no_session_or_token(client_for, admin, coder):
    session, token = client_for(coder), tokens.create_token(actor=None, owner=coder, name="old")
    for is_active in (False, True):
        services.update_user(actor=admin, user=coder, role="coder", is_active=is_active)
    assert session.get("/profile/").url.startswith("/sign-in/") and tokens.user_for_token(token) is None
    assert client_for(coder).get("/profile/").status_code == 200


def test_a_form_from_before_a_deactivation_is_refused(client_for, admin, coder):
    pages, path = client_for(admin), f"/users/{coder.pk}/"
    opened = pages.get(path).context["form"].initial
    services.update_user(actor=None, user=coder, role="coder", is_active=False)
    assert "changed after this form was opened" in pages.post(path, opened | {"role": "admin"}, follow=True).text
    coder.refresh_from_db()
    assert (coder.role, coder.is_active) == ("coder", False)


@pytest.mark.parametrize(("name", "typed"), [("Maria", "maria"), ("José", "JOSÉ"), ("José", "jose\u0301")])
def test_one_rule_for_names_at_sign_in_creation_and_lockout(client, make_user, settings, name, typed):
    user = make_user(name)
    assert services.find_user(typed) == user
    with pytest.raises(InputError, match="is taken"):
        services.create_user(actor=None, username=typed, role="coder", password=None)
    assert client.post("/sign-in/", {"username": typed, "password": PASSWORD}).status_code == 302
    client.logout()
    for attempt in range(settings.AXES_FAILURE_LIMIT):
        client.post("/sign-in/", {"username": (name, typed)[attempt % 2], "password": "wrong"})
    assert client.post("/sign-in/", {"username": name.upper(), "password": PASSWORD}).status_code == 429
