"""Every form is safe to send twice: a reload or a double click gets the first answer again, and does nothing more.

`{% form_tokens %}` gives each form a token of its own. An answer is kept if it is a redirect or shows a secret. Any
other, such as a form with its errors or a download, has changed nothing and is simply made again.
"""

import time
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import get_random_string, salted_hmac
from django.utils.deprecation import MiddlewareMixin

from coding_app.accounts.models import FormReceipt
from coding_app.accounts.services import UNAMBIGUOUS_CHARACTERS

FIELD = "form_token"
KEPT_FOR = timedelta(days=1)
SECRET_SHOWN_FOR = timedelta(minutes=10)
SECONDS_TO_WAIT = 30
POLLING_SECONDS = 0.1
BLANK = "<!-- secret -->"  # Escaping keeps a user's text from ever matching it.
ALREADY_SENT = "That form was already sent"
UNDER_WAY = "It is still being carried out, or was interrupted. Look at what it did before you send it again."
SECRET_GONE = "It was not carried out again, and its secret is no longer shown."


def one_time_secret(request: HttpRequest, length: int) -> str:
    """A password or token for this request's page to show. It is never stored: a repeat derives it again."""
    secret = (
        _derived_secret(request, length) if _has_token(request) else get_random_string(length, UNAMBIGUOUS_CHARACTERS)
    )
    request.META["once.secret"] = secret
    return secret


def forget_old_receipts() -> None:
    FormReceipt.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()


class OnceOnly(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view_func: Any, *_: Any) -> HttpResponse | None:
        if not (getattr(view_func, "login_required", True) and _has_token(request)):
            return None
        key = _digest(request, "receipt").hex()
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while not _is_first(key):
            receipt = FormReceipt.objects.filter(key=key, status__isnull=False).first()
            if receipt or time.monotonic() > deadline:
                request.session.modified = False  # Saving it would overwrite the messages of the first request.
                return _answer_again(request, receipt) if receipt else _already_sent(request, UNDER_WAY)
            time.sleep(POLLING_SECONDS)
        request.META["once.key"] = key
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if "once.key" not in request.META:
            return response
        receipt = FormReceipt.objects.filter(key=request.META["once.key"])
        secret = request.META.get("once.secret")
        if isinstance(response, HttpResponseRedirect):
            receipt.update(status=response.status_code, location=response.url)
        elif secret and isinstance(response, HttpResponse) and secret in response.text:
            page = response.text.replace(secret, BLANK)
            receipt.update(status=response.status_code, page=page, secret_length=len(secret))
        else:
            receipt.delete()
        return response


def _has_token(request: HttpRequest) -> bool:
    return request.method == "POST" and bool(request.POST.get(FIELD))


def _digest(request: HttpRequest, purpose: str) -> bytes:
    """The same only for the same form, with the same values, from the same sign-in."""
    values = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    files = [(file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)]
    sent = ascii([request.session.session_key, request.path, values, files])
    return salted_hmac(f"form {purpose}", sent, algorithm="sha256").digest()


def _derived_secret(request: HttpRequest, length: int) -> str:
    number, characters = int.from_bytes(_digest(request, "secret")), []
    for _ in range(length):
        number, place = divmod(number, len(UNAMBIGUOUS_CHARACTERS))
        characters.append(UNAMBIGUOUS_CHARACTERS[place])
    return "".join(characters)


def _is_first(key: str) -> bool:
    try:
        with transaction.atomic():
            FormReceipt.objects.create(key=key)
    except IntegrityError:
        return False
    return True


def _answer_again(request: HttpRequest, receipt: FormReceipt) -> HttpResponse:
    if receipt.location:
        return HttpResponseRedirect(receipt.location)
    if timezone.now() - receipt.at > SECRET_SHOWN_FOR:
        return _already_sent(request, SECRET_GONE)
    page = receipt.page.replace(BLANK, _derived_secret(request, receipt.secret_length))
    return HttpResponse(page, status=receipt.status)


def _already_sent(request: HttpRequest, explanation: str) -> HttpResponse:
    return render(request, "operations/error.html", {"heading": ALREADY_SENT, "explanation": explanation}, status=409)
