"""The template tag that every POSTed form carries."""

import secrets

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from coding_app.accounts.once import FIELD

register = template.Library()


@register.simple_tag(takes_context=True)
def form_tokens(context: template.Context) -> SafeString:
    """One token against forgery, and one by which a second sending of this very form is recognised."""
    hidden = '<input type="hidden" name="csrfmiddlewaretoken" value="{}"><input type="hidden" name="{}" value="{}">'
    return format_html(hidden, context["csrf_token"], FIELD, secrets.token_urlsafe(24))
