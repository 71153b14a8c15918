"""Scoring charts with one model."""

from collections.abc import Iterable

import numpy as np

from coding_app.engine.arrays import Floats, Integers, sigmoid
from coding_app.engine.arrays import top as highest
from coding_app.engine.boosting.trees import Ranker
from coding_app.engine.models.model import Fit, Model
from coding_app.engine.ranking.candidates import CandidateFinder, tree_paths
from coding_app.engine.ranking.context import context_features
from coding_app.engine.ranking.prior import apply_context
from coding_app.engine.reading.note import Note, read_note
from coding_app.engine.reading.vocabulary import Vocabulary
from coding_app.engine.results import Case, CodeScore, Flag, Scores, Thresholds
from coding_app.engine.scoring.evidence import Assessment, Evidence
from coding_app.engine.scoring.flags import explain_suggestion, judge_assigned, may_be_missing
from coding_app.engine.scoring.shortlist import build_shortlist
from coding_app.engine.signals.wording.observation import Observer
from coding_app.terminology.claims.edits import check_codes

TOPIC_WORDS = 5
WARM_UP_CASE = Case(id="warm-up", text="Discharge diagnosis: pneumonia. No heart failure.")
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
        self._finder = model.lexicon and CandidateFinder(Observer(model.system, model.lexicon), model.wording_ranker)
        self._context_ranker = Ranker(model.context_ranker)
        self._text_rankers: dict[int, Ranker] = {}

    def warm_up(self) -> None:
        """Load the compiled kernels and fill the tables that are made on first use."""
        self.score([WARM_UP_CASE])

    def score(self, cases: Iterable[Case], *, top: int = 50, thresholds: Thresholds | None = None) -> list[Scores]:
        return [self._score(case, top, thresholds or self.model.thresholds) for case in cases]

    def _score(self, case: Case, top: int, thresholds: Thresholds) -> Scores:
        model, system = self.model, self.model.system
        note = read_note(case.text)
        words, known = self._vocabulary.locate(note.tokens)
        shown_mix, topics = model.posterior.infer(words)
        fold = model.fold_of(case) if model.chart_folds else None
        fit = model.folds[fold] if fold is not None and model.folds else model.fit
        mix = shown_mix if fit is model.fit else fit.posterior.infer(words)[0]

        codes = [system.normalise(code) for code in case.codes]
        own = np.unique([system.index[code] for code in codes if system.is_assignable(code)]).astype(np.int64)
        assessment = self._assess(case, note, fit, words, mix, own, top + len(own))
        evidence, nodes = assessment.evidence, assessment.nodes
        is_readable = len(words) > 0 or bool(evidence and np.any(evidence.mentions.is_whole))
        own_places = np.searchsorted(nodes, own).tolist()
        offered = assessment.probabilities * (system.leaves[nodes] | (assessment.examples > 0)) * is_readable
        offered[own_places] = 0
        ranked = highest(offered, top).tolist()

        scores = self._code_scores(assessment, fit, words, ranked + own_places)
        for place in ranked:
            is_likely = assessment.probabilities[place] >= thresholds.missing
            explain_suggestion(scores[place], is_likely and may_be_missing(model, nodes[place], own.tolist()))
        for place in own_places:
            if is_readable:
                judge_assigned(scores[place], place, model, assessment, own_places, thresholds)
            else:
                scores[place].flags, scores[place].reason = [Flag.CANNOT_ASSESS.value], NO_KNOWN_WORDS
        suggestions = [scores[place] for place in ranked]
        assigned = self._with_edits(case, codes, {scores[place].code: scores[place] for place in own_places})
        return Scores(
            suggestions=suggestions,
            assigned=assigned,
            shortlist=build_shortlist(system, suggestions),
            mentions=evidence.absent_conditions() if evidence else [],
            topic_mix=shown_mix.round(6).tolist(),
            token_topics=np.column_stack([note.offsets[known], topics]).tolist(),
            risk=_risk(suggestions, assigned),
            warnings=[NO_KNOWN_WORDS] * (not is_readable) + [IN_SAMPLE] * (fold is not None and model.method != "full"),
        )

    def _assess(
        self, case: Case, note: Note, fit: Fit, words: Integers, mix: Floats, own: Integers, least: int
    ) -> Assessment:
        if not self._finder:
            tree, itself = fit.posterior.node_and_label_proba(mix)
            nodes = np.union1d(highest(itself, least), own)
            hslda = np.where(itself[nodes] > 0, itself[nodes], tree[nodes])
            return Assessment(nodes, hslda, hslda, fit.code_counts[nodes])
        seen = self._finder.observer.observe(case, note)
        found = self._finder.find(fit, seen, words, mix, own, least)
        if id(fit) not in self._text_rankers:
            self._text_rankers[id(fit)] = Ranker(fit.text_ranker)
        logits = self._text_rankers[id(fit)].correct(found.start, found.features)
        places = np.searchsorted(found.nodes, own)
        context = context_features(self.model.system, fit, found, seen.wording.mentions, logits, places)
        probabilities = sigmoid(self._context_ranker.correct(apply_context(logits, context), context))
        evidence = Evidence(note, seen, found, sigmoid(logits))
        return Assessment(found.nodes, probabilities, found.hslda, fit.code_counts[found.nodes], evidence)

    def _code_scores(
        self, assessment: Assessment, fit: Fit, words: Integers, places: list[int]
    ) -> dict[int, CodeScore]:
        evidence, scores = assessment.evidence, {}
        for place in places:
            code = self.model.system.codes[assessment.nodes[place]]
            score = CodeScore(code, _rounded(assessment.probabilities[place]), _rounded(assessment.hslda[place]))
            if evidence:
                score.evidence = evidence.supporting(place)
                if not score.evidence and (denial := evidence.denial(place, whole_sentence=False)):
                    score.evidence = [denial]
            scores[place] = score
        unworded = [place for place in places if not scores[place].evidence]
        for place, shown in zip(unworded, self._topic_words(fit, words, assessment.nodes[unworded]), strict=True):
            scores[place].topic_words = shown
        return scores

    def _topic_words(self, fit: Fit, words: Integers, nodes: Integers) -> list[list[str]]:
        """For each node, the note's words whose topics do most to raise the path down to it."""
        if not len(nodes) or not len(words):
            return [[] for _ in nodes]
        posterior, paths = fit.posterior, tree_paths(self.model.system, nodes)
        pull = (
            posterior.coefficients(paths.clip(min=0).ravel()).reshape(*paths.shape, -1) * (paths >= 0)[..., None]
        ).sum(axis=1)
        distinct, counts = np.unique(words, return_counts=True)
        belief = posterior.topic_words[:, distinct] * posterior.topic_shares[:, None].astype(np.float32)
        weight = np.einsum(
            "nk,kw->nw", pull - pull.mean(axis=1, keepdims=True), belief / belief.sum(axis=0).clip(1e-30)
        )
        count = min(TOPIC_WORDS, len(distinct))
        strongest = np.argpartition(-weight * np.sqrt(counts), count - 1, axis=1)[:, :count]
        return [[self.model.vocabulary[word] for word in row] for row in np.sort(distinct[strongest]).tolist()]

    def _with_edits(self, case: Case, codes: list[str], known: dict[str, CodeScore]) -> list[CodeScore]:
        """The chart's codes in their order, with any that is outside the code set, and the edits that each breaks."""
        for code in codes:
            known.setdefault(code, CodeScore(code, None, None))
        for violation in check_codes(self.model.system, codes, age=case.age, sex=case.sex).violations:
            if score := known.get(violation.code):
                score.flags += [Flag.EDIT.value] * (Flag.EDIT not in score.flags)
                score.edits.append(violation.message)
        return [known[code] for code in dict.fromkeys(codes)]


def _risk(suggestions: list[CodeScore], assigned: list[CodeScore]) -> float:
    """Only flagged codes count: the many faint doubts of a long chart would drown the few real ones."""
    missing = sum(score.probability or 0 for score in suggestions if score.flags or not assigned)
    wrong = sum(1 - (score.probability or 0) for score in assigned if set(score.flags) - {Flag.CANNOT_ASSESS})
    return round(missing + wrong, 3)


def _rounded(probability: float) -> float:
    return float(f"{probability:.5g}")
