"""Every route in the URL configuration, asked for by each role and by someone who is signed out."""

import copy
import re

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from coding_app.accounts.tokens import create_token
from coding_app.exchange.models import Import
from coding_app.registry.services import activate, register_model
from coding_app.review import audits, workflow
from coding_app.templatetags.ui import PAGES
from tests.charts.samples import scored_chart, scores

LADDER = ["signed out", "coder", "auditor", "admin"]

# The lowest role that may use a route. A route that is not listed takes its app's entry.
LOWEST_ROLE = {
    "accounts": "admin",
    "api": "coder",
    "charts": "coder",
    "exchange": "coder",
    "operations": "admin",
    "review": "coder",
    "training": "admin",
    **dict.fromkeys(
        ["accounts:login", "accounts:code", "operations:healthz"]
        + ["api:openapi-json", "api:openapi-view", "api:api-root", ":api-not-found"],
        "signed out",
    ),
    **dict.fromkeys(
        ["accounts:logout", "accounts:profile", "accounts:password", "accounts:revoke_token"]
        + ["accounts:enable_totp", "accounts:disable_totp", "training:topics", "training:topic"],
        "coder",
    ),
    **dict.fromkeys(
        ["review:bulk", "review:draw", "exchange:export", "api:export_charts"]
        + ["training:corpus_audit", "training:start_corpus_audit", "training:send_to_review"],
        "auditor",
    ),
}


def routes(patterns=None, prefix="/", app=""):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern), pattern.namespace or app)
        else:
            yield f"{app}:{pattern.name}", prefix + str(pattern.pattern)


def may_use(role, name):
    return LADDER.index(role) >= LADDER.index(LOWEST_ROLE.get(name) or LOWEST_ROLE[name.partition(":")[0]])


def make_objects(user, auditor, version):
    """The value to put in a route, by what comes before it. Other routes get an id that nothing has."""
    topics = version.training_settings["topics"]
    chart = scored_chart(result=scores(topic_mix=[1 / topics] * topics))
    workflow.finish(actor=user, chart=chart)
    [audit] = audits.draw_sample(actor=auditor, size=1, sampling="risk")
    audits.return_to_coder(actor=auditor, audit=audit, reasons={"": "Look again"})
    batch = Import.objects.create(created_by=user, purpose="code", state=Import.State.DONE)
    create_token(actor=None, owner=user, name="spare")
    return {
        "<anything:id>": chart.external_id,
        "<code>": "428.0",
        "<int:topic>": 0,
        "charts/": chart.pk,
        "audits/": audit.pk,
        "imports/": batch.pk,
        "models/": version.pk,
        "users/": auditor.pk,
        "tokens/": user.tokens.get().pk,
    }


def fill(route, values):
    def value(found):
        before, parameter = found.groups()
        return f"{before}{values.get(parameter, values.get(before, 999))}"

    return re.sub(r"([\w-]+/)(<[^>]+>)", value, route)


def ask(client, method, path):
    """The status, with a redirect to the sign-in page read as 401. Whatever the request changed is rolled back."""
    client = copy.copy(client)
    client.cookies = copy.deepcopy(client.cookies)
    with transaction.atomic():
        response = client.generic(method, path)
        if response.streaming:
            response.getvalue()
        transaction.set_rollback(True)
    return 401 if response.get("Location", "").startswith("/sign-in/?next=") else response.status_code


def walk(role, user, values):
    """The routes that answered wrongly, with their statuses, and the routes that gave a page."""
    client = Client(raise_request_exception=False)
    if role != "signed out":
        client.force_login(user)
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(actor=None, owner=user, name='walk')}"
    wrong, opened = {}, set()
    for name, route in routes():
        statuses = {ask(client, method, fill(route, values)) for method in ("GET", "POST", "DELETE")}
        statuses -= {405} | ({503} if name == "operations:healthz" else set())
        if may_use(role, name):
            right = not statuses & {401, 403} and max(statuses, default=0) < 500
        else:
            right = statuses and statuses <= ({401, 403} if role == "signed out" else {403})
        if not right:
            wrong[name] = statuses
        if 200 in statuses:
            opened.add(name)
    return wrong, opened


def test_each_route_admits_exactly_the_roles_that_it_should(make_user, auditor, tiny_model):
    version = register_model(actor=None, path=tiny_model(0))
    activate(actor=None, version=version)
    for number, role in enumerate(LADDER):
        user = make_user(f"walker{number}", "coder" if role == "signed out" else role)
        wrong, opened = walk(role, user, make_objects(user, auditor, version))
        assert wrong == {}, role
        linked = {name for name, _, roles in PAGES if role in roles}
        assert linked == {name for name, *_ in PAGES} & opened, role
        assert role == "signed out" or {"review:chart", "review:audit", "exchange:import", "api:get_chart"} <= opened
