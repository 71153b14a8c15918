"""Schemathesis makes requests from the OpenAPI description, valid and not, and calls the app in this process."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from coding_app.accounts.tokens import create_token
from coding_app.api.urls import api
from coding_app.charts.services import create_chart
from coding_app.encounter import Case
from tests.exchange.helpers import score

EXAMPLES_PER_ROUTE = 20


@pytest.fixture
def open_connection():
    """Django would close the connection after each request, and with it the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_request_causes_a_server_error(admin, open_connection):
    create_chart(actor=admin, chart=Case.of("A1", "Has CHF.", ["486"]))
    score("A1")
    headers = {"Authorization": f"Bearer {create_token(actor=None, owner=admin, name='test')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    answered = set()

    for result in schema.get_all_operations():
        operation = result.ok()
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in _modes(operation)])

        @given(case=cases, existing=st.booleans())
        @settings(max_examples=EXAMPLES_PER_ROUTE, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        def call(case, existing):
            for part in (case.path_parameters, case.body):
                if existing and isinstance(part, dict) and isinstance(part.get("id"), str):
                    part["id"] = "A1"
            checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
            response = case.call(headers=headers)
            case.validate_response(response, checks=checks)
            if response.status_code < 300:
                answered.add(case.operation.label)

        call()
    assert len(answered) > len(api.get_openapi_schema()["paths"]) / 2


def _modes(operation):
    takes_input = operation.body or operation.query or operation.path_parameters
    return list(schemathesis.GenerationMode) if takes_input else [schemathesis.GenerationMode.POSITIVE]
