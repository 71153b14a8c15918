"""Scoring charts with one model."""

from collections.abc import Iterable

import numpy as np

from coding_app.encounter import Case
from coding_app.engine import arrays
from coding_app.engine.arrays import Integers
from coding_app.engine.models import Model
from coding_app.engine.reading import Vocabulary, read_note
from coding_app.engine.results import CodeScore, Flag, Scores, Thresholds
from coding_app.engine.scoring.assessing import Assessor
from coding_app.engine.scoring.evidence import Assessment
from coding_app.engine.scoring.flags import explain_suggestion, judge_assigned, may_be_missing
from coding_app.engine.scoring.proposals import annotate, propose_principal
from coding_app.engine.scoring.shortlist import build_shortlist
from coding_app.engine.signals import Fit, GuidelineSignal, Panel, telling_words
from coding_app.terminology.claims import check_codes

WARM_UP_CASE = Case.of("warm-up", "Discharge diagnosis: pneumonia. No heart failure.")
NO_KNOWN_WORDS = (
    "This text has no words that the model knows, so nothing can be suggested. Is it a clinical note in English?"
)
IN_SAMPLE = (
    "This chart was among the training charts, so this model may vouch for its mistakes. The method 'full' does not."
)


class Scorer:
    """Build one for each model and keep it. A chart's scores never depend on the others in its batch."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._vocabulary = Vocabulary(model.vocabulary)
        self._panel = Panel(model.system, model.signals)
        self._assessor = Assessor(model, self._panel)

    def warm_up(self) -> None:
        """Load the compiled kernels and fill the tables that are made on first use."""
        self.score([WARM_UP_CASE])

    def score(self, cases: Iterable[Case], *, top: int = 50, thresholds: Thresholds | None = None) -> list[Scores]:
        return [self._score(case, top, thresholds or self.model.thresholds) for case in cases]

    def _score(self, case: Case, top: int, thresholds: Thresholds) -> Scores:
        model = self.model
        note = read_note(case.text)
        words, word_tokens = self._vocabulary.locate(note.tokens)
        chart = self._panel.observe(note, words, case.stay)

        # A training chart is judged by the fit that never saw it.
        fold = model.fold_of(case)
        fit = model.folds[fold] if fold is not None and model.folds else model.fit
        codes = [model.system.normalise(code) for code in case.codes]
        own_nodes = self._nodes_of(codes)
        assessment = self._assessor.assess(fit, note, chart, own_nodes, top + len(own_nodes))
        evidence = assessment.evidence
        is_readable = len(words) > 0 or bool(evidence and np.any(evidence.mentions.is_whole))

        own = np.searchsorted(assessment.nodes, own_nodes).tolist()
        offered = self._best_offers(assessment, own, top) if is_readable else []
        scores = self._code_scores(assessment, fit, words, offered + own)
        self._explain_offers(scores, assessment, offered, own_nodes, thresholds)
        self._judge_own(scores, assessment, own, thresholds, is_readable)
        suggestions = [scores[candidate] for candidate in offered]
        assigned = self._with_edits(case, codes, [scores[candidate] for candidate in own])

        principal, principal_reason = None, ""
        if ruling := chart.observations.get(GuidelineSignal.name):
            for score in scores.values():
                annotate(score, ruling)
            principal, principal_reason = propose_principal(list(scores.values()), ruling)

        warnings = [] if is_readable else [NO_KNOWN_WORDS]
        warnings += ruling.warnings if ruling else []
        if fold is not None and not model.settings.uses_signals:
            warnings.append(IN_SAMPLE)
        shown_topics = chart.topics(model.fit)  # Pages name the topics of the whole model, never a fold's.
        return Scores(
            suggestions=suggestions,
            assigned=assigned,
            shortlist=build_shortlist(model.system, suggestions),
            mentions=evidence.absent_conditions() if evidence else [],
            topic_mix=shown_topics.mix.round(6).tolist(),
            token_topics=np.column_stack([note.offsets[word_tokens], shown_topics.of_words]).tolist(),
            risk=_risk(suggestions, assigned),
            warnings=warnings,
            principal=principal,
            principal_reason=principal_reason,
        )

    def _nodes_of(self, codes: list[str]) -> Integers:
        system = self.model.system
        return np.unique([system.index[code] for code in codes if system.is_assignable(code)]).astype(np.int64)

    def _best_offers(self, assessment: Assessment, own: list[int], top: int) -> list[int]:
        """The likeliest candidates that are billable, or that training charts carry, and are not on the chart."""
        may_be_offered = self.model.system.leaves[assessment.nodes] | (assessment.examples > 0)
        may_be_offered[own] = False
        return arrays.top(np.where(may_be_offered, assessment.probabilities, 0), top).tolist()

    def _code_scores(
        self, assessment: Assessment, fit: Fit, words: Integers, candidates: list[int]
    ) -> dict[int, CodeScore]:
        """Each candidate's probabilities, with its evidence or else the words behind its topics."""
        system, evidence = self.model.system, assessment.evidence
        scores = {}
        for candidate in candidates:
            scores[candidate] = CodeScore(
                code=system.codes[assessment.nodes[candidate]],
                probability=_rounded(assessment.probabilities[candidate]),
                hslda_probability=_rounded(assessment.hslda[candidate]),
                evidence=evidence.shown(candidate) if evidence else [],
            )
        unworded = [candidate for candidate in candidates if not scores[candidate].evidence]
        telling = telling_words(system, fit, words, assessment.nodes[unworded])
        for candidate, numbers in zip(unworded, telling, strict=True):
            scores[candidate].topic_words = [self.model.vocabulary[number] for number in numbers]
        return scores

    def _explain_offers(
        self,
        scores: dict[int, CodeScore],
        assessment: Assessment,
        offered: list[int],
        own_nodes: Integers,
        thresholds: Thresholds,
    ) -> None:
        for candidate in offered:
            is_likely = assessment.probabilities[candidate] >= thresholds.missing
            is_missing = is_likely and may_be_missing(self.model, assessment.nodes[candidate], own_nodes.tolist())
            explain_suggestion(scores[candidate], is_missing)

    def _judge_own(
        self,
        scores: dict[int, CodeScore],
        assessment: Assessment,
        own: list[int],
        thresholds: Thresholds,
        is_readable: bool,
    ) -> None:
        for candidate in own:
            if is_readable:
                judge_assigned(scores[candidate], candidate, self.model, assessment, own, thresholds)
            else:
                scores[candidate].flags = [Flag.CANNOT_ASSESS.value]
                scores[candidate].reason = NO_KNOWN_WORDS

    def _with_edits(self, case: Case, codes: list[str], judged: list[CodeScore]) -> list[CodeScore]:
        """The chart's codes in their order, with any that is outside the code set, and the edits that each breaks."""
        scores = {code: CodeScore(code, None, None) for code in codes}
        scores |= {score.code: score for score in judged}
        for violation in check_codes(self.model.system, codes, age=case.stay.age, sex=case.stay.sex).violations:
            score = scores[violation.code]
            score.edits.append(violation.message)
            if Flag.EDIT not in score.flags:
                score.flags.append(Flag.EDIT.value)
        return list(scores.values())


def _risk(suggestions: list[CodeScore], assigned: list[CodeScore]) -> float:
    """Only flagged codes count: the many faint doubts of a long chart would drown the few real ones."""
    missing = sum(score.probability or 0 for score in suggestions if score.flags or not assigned)
    wrong = sum(1 - (score.probability or 0) for score in assigned if set(score.flags) - {Flag.CANNOT_ASSESS})
    return round(missing + wrong, 3)


def _rounded(probability: float) -> float:
    return float(f"{probability:.5g}")
