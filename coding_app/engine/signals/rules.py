"""The coding guidelines as a signal. They set the starting probabilities, so a trained ranker can learn otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coding_app.engine.arrays import Columns, Floats, Integers, logit, sigmoid
from coding_app.engine.guidelines import COLUMNS, Advice, Match, Term, Wording, Worksheet, apply_guidelines
from coding_app.engine.reading import Certainty, ParsedNote, Section
from coding_app.engine.results import Span
from coding_app.engine.signals.meaning.signal import MeaningSignal
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal
from coding_app.engine.signals.wording.signal import WordingObservation, WordingSignal
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import CodeBook, book_digest

NO_FINDING = 0.5  # In a summary, what is left of the probability of a code that is no finding's.
DOCUMENTED_SHARE = 0.95
OF_DETAIL = ("detail", "vaguer", "one-code", "combination")  # The rules that choose among a condition's codes.
MOST_SPANS = 8
SAME_MEANING, NEAREST = 0.8, 0.999
PARAPHRASE_DOUBT, PARAPHRASE_PROBABILITY = 0.3, 0.03
# Outside a summary, such as in a case report, a rule's code is less often the coder's, and the one it replaces more.
RULE_IN_PROSE, SET_ASIDE_IN_PROSE = 0.6, 0.7


NO_BOOKS = (
    "This model was made with the official code books, which are not installed here, so codes from the table of drugs "
    "and from Tabular notes may be missing. Run fetch_references."
)


@dataclass
class GuidelineResources:
    books: str  # The digest of the code books that the model was made with, or empty.


@dataclass
class Ruling(Opinion):
    system: CodeSystem
    advice: dict[int, Advice]  # By node.
    is_summary: bool
    warnings: list[str]

    def proposals(self) -> Integers:
        return np.array([node for node, advice in self.advice.items() if advice.stands], dtype=np.int64)

    def features(self, nodes: Integers) -> Columns:
        advice = [self.advice.get(node, _NO_ADVICE) for node in nodes.tolist()]
        return {
            "rule_probability": np.array([each.probability for each in advice]),
            "is_finding": np.array([each.stands for each in advice]),
            "is_set_aside": np.array([not each.stands and each is not _NO_ADVICE for each in advice]),
            "is_by_detail": np.array([any(cited.rule in OF_DETAIL for cited in each.citations) for each in advice]),
            "is_by_rule": np.array([each.stands and bool(each.citations) for each in advice]),
        }

    def decide(self, nodes: Integers, logits: Floats, features: Columns) -> Floats:
        features["before_rules"] = logits
        worded, ruled = sigmoid(logits), features["rule_probability"]
        if self.is_summary:
            # The wording's own probability only breaks ties among findings that are documented alike.
            standing = DOCUMENTED_SHARE * ruled + (1 - DOCUMENTED_SHARE) * worded
            set_aside, others = np.minimum(worded, ruled), NO_FINDING * worded
        else:
            by_rule = np.where(features["is_by_detail"], RULE_IN_PROSE * ruled, ruled)
            standing = np.where(features["is_by_rule"], np.maximum(worded, by_rule), worded)
            set_aside = np.where(features["is_by_detail"], SET_ASIDE_IN_PROSE * worded, np.minimum(worded, ruled))
            others = worded
        probabilities = np.select([features["is_finding"], features["is_set_aside"]], [standing, set_aside], others)
        conflicts = features["conflicts_with_patient"]
        return logit(np.where(conflicts, np.minimum(probabilities, worded), probabilities))

    def spans(self, node: int, note: ParsedNote) -> list[Span]:
        stretches = self.advice.get(node, _NO_ADVICE).stretches[:MOST_SPANS]
        return [note.span(first, last, note.facts.assertion[first]) for first, last in stretches]


_NO_ADVICE = Advice(0.0, False, [])


class GuidelineSignal(Signal):
    name = "guidelines"
    needs = (WordingSignal.name,)
    resources_kind = GuidelineResources

    def __init__(self, system: CodeSystem, resources: GuidelineResources) -> None:
        super().__init__(system, resources)
        self._book = CodeBook(system)
        self._installed = book_digest(system.name)

    @classmethod
    def prepare(cls, system: CodeSystem) -> GuidelineResources:
        return GuidelineResources(book_digest(system.name))

    @classmethod
    def suits(cls, system: CodeSystem) -> bool:
        return system.name in COLUMNS

    def observe(self, note: ParsedNote, chart: ObservedChart) -> Ruling:
        seen: WordingObservation = chart.observations[WordingSignal.name]
        places, seen.places = seen.places, None
        assert places is not None
        present = np.flatnonzero(places.facts.is_present & (places.numbers > 0)).tolist()
        terms = [Term(seen.lookup.name_of(places.numbers[place]), int(places.tokens[place])) for place in present]
        if (installed := book_digest(self.system.name)) != self._installed:
            self._book, self._installed = CodeBook(self.system), installed
        sheet = Worksheet(self.system, self._book, seen.lookup, note, chart.stay, terms)
        advice = apply_guidelines(sheet, [*self._matches(sheet, seen), *self._paraphrases(sheet, chart)])
        by_node = {self.system.index[code]: each for code, each in advice.items()}
        warnings = [NO_BOOKS] if self.resources.books and not installed else []
        return Ruling(self.system, by_node, sheet.is_summary, warnings)

    def read(self, fit: Fit, chart: ObservedChart) -> Ruling:
        return chart.observations[self.name]

    def _paraphrases(self, sheet: Worksheet, chart: ObservedChart) -> Iterator[Match]:
        """The code that is nearest in meaning to a listed diagnosis. It yields to any wording of the same words."""
        if MeaningSignal.name not in chart.observations:
            return
        likeness = chart.observations[MeaningSignal.name].likeness
        similarity = likeness.features["meaning_similarity"]
        for row in np.flatnonzero(
            (similarity >= SAME_MEANING) & (likeness.features["meaning_lead"] >= NEAREST)
        ).tolist():
            code = self.system.codes[likeness.nodes[row]]
            mention = sheet.mention(int(likeness.first[row]), int(likeness.last[row]))
            terms = sheet.terms_in(range(mention.first, mention.last + 1))
            if mention.section == Section.DISCHARGE_DIAGNOSES and self.system.is_billable(code):
                yield Match(Wording(code, terms, 0.0, PARAPHRASE_DOUBT), mention, 1.0, PARAPHRASE_PROBABILITY)

    def _matches(self, sheet: Worksheet, seen: WordingObservation) -> Iterator[Match]:
        """Each whole wording of a billable code that the note affirms, and does not go on to rule out."""
        worded, mentions = seen.worded, seen.worded.mentions
        code_of = np.searchsorted(worded.nodes, mentions.node)
        is_open = (worded.features["is_denied"][code_of] == 0) & self.system.leaves[mentions.node]
        probabilities = sigmoid(seen.logits)[code_of]
        for row in np.flatnonzero(mentions.is_whole & mentions.is_present & is_open).tolist():
            wording = seen.lookup.wording(int(mentions.entry[row]))
            if self.system.index[wording.code] == mentions.node[row]:  # Otherwise it only stands for a presumed link.
                mention = sheet.mention(int(mentions.first[row]), int(mentions.last[row]))
                mention = mention._replace(is_uncertain=bool(mentions.facts.certainty[row] == Certainty.UNCERTAIN))
                yield Match(wording, mention, float(worded.closeness[row]), float(probabilities[row]))
