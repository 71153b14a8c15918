import re
from datetime import timedelta

from django.utils import timezone

from coding_app.accounts import once, tokens
from coding_app.accounts.models import AccessRecord, FormReceipt, User
from coding_app.review import workflow
from coding_app.review.models import Audit
from tests.charts.samples import scored_chart
from tests.support.stack import ROOT
from tests.support.threads import at_once


def form_on(client, path, **fields):
    return fields | {"form_token": re.search(r'name="form_token" value="(.+?)"', client.get(path).text)[1]}


def secret_in(page):
    return re.search(r'<code id="(?:temporary-password|new-token)">(.+?)<', page.text)[1]


def test_every_posted_form_carries_the_tokens():
    forms = [
        form
        for path in ROOT.glob("templates/**/*.html")
        for form in re.findall("(?s)<form.*?</form>", path.read_text())
    ]
    posted = [form for form in forms if 'method="post"' in form]
    assert len(posted) > 30 and [form for form in posted if "{% form_tokens %}" not in form] == []


def test_a_new_users_password_is_shown_again_and_never_stored(client_for, admin):
    client = client_for(admin)
    form = form_on(client, "/users/", username="nina", role="coder")
    password, again = (secret_in(client.post("/users/", form)) for _ in range(2))
    assert password == again and User.objects.get(username="nina").check_password(password)
    assert password not in str(list(FormReceipt.objects.values()))
    assert "is taken" in client_for(admin).post("/users/", form).text  # Another sign-in learns nothing from the token.

    FormReceipt.objects.update(at=timezone.now() - timedelta(hours=1))
    assert "no longer shown" in client.post("/users/", form).text


def test_a_reset_and_a_token_happen_once(client_for, admin, coder):
    client = client_for(admin)
    form = form_on(client, f"/users/{coder.pk}/")
    assert len({secret_in(client.post(f"/users/{coder.pk}/reset-password/", form)) for _ in range(2)}) == 1
    assert AccessRecord.objects.filter(detail="password reset").count() == 1

    form = form_on(client, "/profile/", name="Billing")
    [token] = {secret_in(client.post("/profile/", form)) for _ in range(2)}
    assert tokens.user_for_token(token) == admin and admin.tokens.count() == 1
    assert secret_in(client.post("/profile/", form_on(client, "/profile/", name="Billing"))) != token


def test_simultaneous_sendings_draw_one_sample(transactional_db, client_for, coder, auditor):
    for _ in range(8):
        workflow.finish(actor=coder, chart=scored_chart())
    client = client_for(auditor)
    form = form_on(client, "/audits/", size=2, sampling="random")
    replies = at_once(lambda _: client.post("/audits/draw/", form), range(4))
    assert [reply.url for reply in replies] == ["/audits/"] * 4 and Audit.objects.count() == 2
    client.post("/audits/draw/", form | {"size": 1})  # Back, and another choice, is another request.
    assert Audit.objects.count() == 3


def test_a_refused_form_can_be_sent_again(client_for, admin, coder):
    client = client_for(admin)
    form = form_on(client, "/users/", username="cody", role="coder")
    assert "is taken" in client.post("/users/", form).text and not FormReceipt.objects.exists()


def test_a_form_that_was_interrupted_is_not_carried_out_again(client_for, coder, monkeypatch):
    monkeypatch.setattr(once, "SECONDS_TO_WAIT", 0)
    client = client_for(coder)
    form = form_on(client, "/profile/", name="Billing")
    client.post("/profile/", form)
    FormReceipt.objects.update(status=None)
    assert "was interrupted" in client.post("/profile/", form).text and coder.tokens.count() == 1
