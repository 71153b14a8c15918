"""Template helpers that every page shares."""

from dataclasses import dataclass
from datetime import datetime

from django import template
from django.urls import reverse
from django.utils.timesince import timesince

register = template.Library()

EVERYONE = ("coder", "auditor", "admin")
OVERSIGHT = ("auditor", "admin")
ADMIN = ("admin",)
PAGES = (
    ("review:queue", "Queue", EVERYONE),
    ("charts:new", "New chart", EVERYONE),
    ("review:audits", "Audits", EVERYONE),
    ("review:dashboard", "Dashboard", EVERYONE),
    ("exchange:imports", "Import", EVERYONE),
    ("exchange:export", "Export", OVERSIGHT),
    ("training:topics", "Topics", EVERYONE),
    ("training:corpus_audit", "Corpus audit", OVERSIGHT),
    ("training:overview", "Models", ADMIN),
    ("accounts:users", "Users", ADMIN),
    ("accounts:access_log", "Access log", ADMIN),
    ("operations:status", "Status", ADMIN),
)


@dataclass
class Link:
    url: str
    label: str
    current: bool = False


@register.simple_tag(takes_context=True)
def navigation(context: template.RequestContext) -> list[Link]:
    """The pages that the user's role may open, with the one nearest to this page marked."""
    links = [Link(reverse(name), label) for name, label, roles in PAGES if context["user"].role in roles]
    enclosing = [link for link in links if context.request.path.startswith(link.url)]
    if enclosing:
        max(enclosing, key=lambda link: len(link.url)).current = True
    return links


@register.filter
def percent(fraction: float | None) -> str:
    """A share or probability in whole percent. Rounding never makes it look certain or impossible."""
    if not isinstance(fraction, int | float):
        return "–"
    if 0 < fraction < 0.01:
        return "<1%"
    if 0.99 < fraction < 1:
        return ">99%"
    return f"{fraction:.0%}"


@register.filter
def fine_percent(fraction: float | None) -> str:
    """Deep in the tree every probability is small, and they still have to be told apart."""
    if fraction is None or not 0 < fraction < 0.01:
        return percent(fraction)
    return f"{100 * fraction:.1g}%" if fraction >= 1e-5 else "<0.001%"


@register.filter
def ago(moment: datetime) -> str:
    elapsed = timesince(moment, depth=1)
    return "just now" if elapsed.startswith("0") else f"{elapsed} ago"
