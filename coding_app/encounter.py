"""The values that every layer passes: a stay, its documents and its codes. A new fact is one field here."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, Self

OLDEST_AGE = 124
BETWEEN_DOCUMENTS = "\n\n"


@dataclass(frozen=True)
class Stay:
    """Who was in hospital, and when. Sex is "F", "M" or None. An age masked for privacy is 90."""

    patient_id: str = ""
    age: int | None = None
    sex: str | None = None
    discharge_date: date | None = None

    def known(self) -> dict[str, Any]:
        """The facts that are given."""
        return {name: value for name, value in vars(self).items() if value not in ("", None)}

    def completed_by(self, *others: "Stay") -> "Stay":
        """Each fact from the first of these stays that gives it, beginning with this one."""
        facts: dict[str, Any] = {}
        for stay in reversed((self, *others)):
            facts |= stay.known()
        return Stay(**facts)


STAY_FACTS = tuple(fact.name for fact in fields(Stay))


@dataclass(frozen=True)
class Document:
    """One piece of the record. `original` is the name in storage of the file that it came from."""

    text: str = field(repr=False)
    original: str = ""
    original_name: str = ""


@dataclass(frozen=True)
class Diagnosis:
    """`poa` is the present-on-admission indicator, if it is known."""

    code: str
    poa: str = ""


@dataclass(frozen=True)
class Procedure:
    """The same code may be on a chart twice, for different days."""

    code: str
    performed_on: date | None = None


@dataclass(frozen=True)
class Case:
    """One chart, outside the database. The principal diagnosis comes first."""

    id: str
    documents: tuple[Document, ...]
    diagnoses: tuple[Diagnosis, ...] = ()
    procedures: tuple[Procedure, ...] = ()
    stay: Stay = Stay()

    @classmethod
    def of(cls, id: str, text: str, codes: Iterable[str] = (), **facts: Any) -> Self:
        """A case of one document. `facts` are those of its `Stay`."""
        return cls(id, (Document(text),), tuple(map(Diagnosis, codes)), stay=Stay(**facts))

    @property
    def text(self) -> str:
        """All the documents in order. Offsets count in this."""
        return BETWEEN_DOCUMENTS.join(document.text for document in self.documents)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(diagnosis.code for diagnosis in self.diagnoses)

    def with_codes(self, codes: Iterable[str]) -> Self:
        """A code that stays keeps what is known of it."""
        known = {diagnosis.code: diagnosis for diagnosis in self.diagnoses}
        return replace(self, diagnoses=tuple(known.get(code) or Diagnosis(code) for code in codes))

    def with_original(self, original: str, original_name: str) -> Self:
        """The same case, with the stored file that all its documents came from."""
        documents = (replace(each, original=original, original_name=original_name) for each in self.documents)
        return replace(self, documents=tuple(documents))
