"""The code set and the model versions."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from coding_app.api.common import Page, Paging, Text, replies
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import active_version
from coding_app.terminology import CodeSystem, load_code_system
from coding_app.terminology.book import notes_for, search_codes

router = Router(tags=["Codes and models"])
_MOST_HITS = 200


class CodeSearch(Paging):
    q: Text = Field(min_length=1, max_length=200, description="Part of a number, title or synonym. Typos are forgiven.")


class Code(BaseModel):
    code: str
    title: str
    billable: bool


class TabularNote(BaseModel):
    code: str = Field(description="Where the note stands: this code, or one above it.")
    kind: str = Field(
        description="Includes, Excludes, Excludes1, Excludes2, Code first, Use additional code, Code also"
    )
    text: str


class CodeInTree(Code):
    path: list[Code] = Field(description="From its chapter down to its parent.")
    children: list[Code]
    notes: list[TabularNote] = Field(description="Its own first. Empty unless the code books are installed.")


class Model(BaseModel):
    id: int
    name: str
    active: bool
    code_system: str
    method: str
    is_starter: bool
    is_demo: bool
    training_charts: int
    missing_threshold: float
    unsupported_threshold: float
    created_at: datetime


def _code(system: CodeSystem, code: str) -> dict[str, Any]:
    return {"code": code, "title": system.title(code), "billable": system.is_billable(code)}


def _model(version: ModelVersion, active: ModelVersion | None) -> dict[str, Any]:
    return {name: version == active if name == "active" else getattr(version, name) for name in Model.model_fields}


@router.get("/codes", response=replies(Page[Code]))
def find_codes(request: HttpRequest, search: Query[CodeSearch]) -> dict[str, object]:
    """The best 200 codes for a query, best first."""
    system = load_code_system(settings.CODE_SYSTEM)
    return search.page(search_codes(system, search.q, limit=_MOST_HITS), lambda hit: _code(system, hit.code))


@router.get("/codes/{code}", response=replies(CodeInTree))
def get_code(request: HttpRequest, code: str) -> dict[str, Any]:
    """One code, dotted or dotless, with its place in the tree and its notes from the Tabular list."""
    system = load_code_system(settings.CODE_SYSTEM)
    if (code := code if code in system else system.normalise(code)) not in system:
        raise Http404(f"There is no such code in {system.label}.")
    return _code(system, code) | {
        "path": [_code(system, step) for step in system.path(code)[:-1]],
        "children": [_code(system, child) for child in system.children(code)],
        "notes": [note._asdict() for note in notes_for(system, code)],
    }


@router.get("/models", response=replies(Page[Model]))
def list_models(request: HttpRequest, paging: Query[Paging]) -> dict[str, object]:
    """Every version, newest first."""
    active = active_version()
    return paging.page(ModelVersion.objects.kept(), lambda version: _model(version, active))


@router.get("/models/active", response=replies(Model))
def get_active_model(request: HttpRequest) -> dict[str, Any]:
    """The version that scores charts now."""
    if (active := active_version()) is None:
        raise Http404("No model is active yet: the starter is being fitted.")
    return _model(active, active)
