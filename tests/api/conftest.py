import pytest
from django.test import Client

from coding_app.accounts.tokens import create_token


class Api(Client):
    def send(self, path, body=None):
        return self.post(f"/api/v1{path}", body, content_type="application/json")

    def fetch(self, path, **query):
        return self.get(f"/api/v1{path}", query)


@pytest.fixture
def api_for():
    def with_token(user):
        token = create_token(actor=None, owner=user, name="test")
        return Api(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    return with_token


@pytest.fixture
def api(api_for, coder):
    return api_for(coder)
