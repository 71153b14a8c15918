"""Judging a chart's own codes, each with a reason in plain words. A reason never quotes the note."""

import numpy as np

from coding_app.engine.models import Model
from coding_app.engine.reading import Section
from coding_app.engine.results import CodeScore, Flag, Status, Thresholds
from coding_app.engine.scoring.evidence import Assessment

DENIED_BELOW = 0.1  # A denial in so many words needs less doubt than silence does.
BETTER_AT_LEAST = 0.35
DENIALS = {
    Status.NEGATED: "The summary names this only to deny it or rule it out.",
    Status.FAMILY: "The summary gives this as a relative's condition, not the patient's.",
    Status.HYPOTHETICAL: "The summary names this only as something that might happen.",
}


def judge_assigned(
    score: CodeScore, candidate: int, model: Model, assessment: Assessment, assigned: list[int], thresholds: Thresholds
) -> None:
    """Set the flag, reason and swap of one assigned code. Candidates index `assessment.nodes`."""
    system, evidence, node = model.system, assessment.evidence, assessment.nodes[candidate]
    is_doubtful = assessment.probabilities[candidate] < thresholds.unsupported
    denial = evidence.denial(candidate, whole_sentence=True) if evidence else None
    better = _better_code(candidate, model, assessment, assigned, is_doubtful)
    is_worded = bool(evidence and evidence.is_clear(candidate))
    is_known = assessment.examples[candidate] > 0 or bool(model.lexicon and model.lexicon.has_plain_wording[node])

    # The note states the condition, and the assigned code adds a detail that was not recognised.
    is_finer = better is not None and _is_vague(model, assessment.nodes[better]) > _is_vague(model, node)

    if better is not None and not denial and not is_finer:
        score.swap_to = system.codes[assessment.nodes[better]]
        score.flags.append(Flag.SPECIFICITY.value)
        score.reason = f"The summary fits {score.swap_to} ({system.title(score.swap_to)}) better than this code."
    elif denial and assessment.probabilities[candidate] < max(thresholds.unsupported, DENIED_BELOW):
        score.flags.append(Flag.UNSUPPORTED.value)
        score.reason, score.evidence = DENIALS[Status(denial.status)], [denial]
    elif not is_doubtful:
        return
    elif not is_known and not is_worded:
        score.flags.append(Flag.CANNOT_ASSESS.value)
        score.reason = "The model has seen no chart with this code and knows no everyday wording for it."
        if is_finer:
            score.reason += " The summary names the condition: check the detail that this code adds."
        score.evidence = []
    elif better is not None:
        score.swap_to = system.codes[assessment.nodes[better]]
        score.flags.append(Flag.UNSUPPORTED.value)
        score.reason = f"The summary supports {score.swap_to}, but the detail that this code adds was not found."
    else:
        score.flags.append(Flag.UNSUPPORTED.value)
        score.evidence = []
        score.reason = (
            "The summary has similar words, but they probably mean something else or belong to another code."
            if is_worded
            else "Nothing was found in this summary that supports this code. It may be elsewhere in the record."
        )


def _is_vague(model: Model, node: int) -> bool:
    return bool(model.lexicon and model.lexicon.title_vagueness[node])


def may_be_missing(model: Model, node: int, assigned_nodes: list[int]) -> bool:
    """Not on a chart with no codes, and not an unspecified code beside an exact one of its category."""
    categories = model.system.categories
    is_covered = any(categories[own] == categories[node] and not _is_vague(model, own) for own in assigned_nodes)
    return bool(assigned_nodes) and not (is_covered and _is_vague(model, node))


def _better_code(
    candidate: int, model: Model, assessment: Assessment, assigned: list[int], is_doubtful: bool
) -> int | None:
    """An unassigned code of the same branch that the note states, where this one is vaguer or not stated."""
    evidence = assessment.evidence
    if evidence is None:
        return None
    system, candidates, fits = model.system, evidence.candidates, evidence.text_probabilities
    is_subsumed = bool(evidence.feature("is_subsumed", candidate))
    is_broad = assessment.examples[candidate] == 0 and not system.leaves[assessment.nodes[candidate]]
    if not (is_doubtful or is_subsumed or is_broad):
        return None
    categories = system.categories[assessment.nodes]
    overlaps = candidates.share_words_with(np.array([candidate]))[:, 0]
    is_beneath = (candidates.paths[:, 1:] == assessment.nodes[candidate]).any(axis=1)
    is_sibling = categories == categories[candidate]
    is_near = (system.parents[categories] == system.parents[categories[candidate]]) & (system.parents[categories] >= 0)
    says_more = overlaps & is_subsumed & (fits > 1.5 * fits[candidate])
    says_more &= candidates.features["weight"] > evidence.feature("weight", candidate)
    rivals = (says_more & (is_sibling | is_near)) | (is_doubtful & is_sibling & (fits > 2 * fits[candidate]))
    rivals |= is_beneath & is_broad
    rivals &= (fits >= BETTER_AT_LEAST) & system.leaves[assessment.nodes]
    rivals[assigned] = False
    stated = [rival for rival in np.flatnonzero(rivals).tolist() if evidence.is_clear(rival)]
    return max(stated, key=lambda rival: (overlaps[rival], fits[rival]), default=None)


def explain_suggestion(score: CodeScore, is_missing: bool) -> None:
    statuses = {span.status for span in score.evidence}
    if not statuses:
        score.reason = "No wording for it was found: it rests on the summary's topics alone."
    elif statuses <= DENIALS.keys() and (score.probability or 0) < DENIED_BELOW:
        score.reason = DENIALS[Status(score.evidence[0].status)]
    elif statuses == {Status.UNCERTAIN}:
        score.reason = "The summary gives this as uncertain. For an inpatient that is coded as established."
    if is_missing:
        score.flags.append(Flag.MISSING.value)
        sections = [span.section for span in score.evidence if span.section not in (Section.NONE, Section.OTHER)]
        section = Section.DISCHARGE_DIAGNOSES if Section.DISCHARGE_DIAGNOSES in sections else next(iter(sections), "")
        where = f"The summary names this under {section}" if section else "The summary points to this code"
        score.reason = f"{where}, and it is not on the chart. {score.reason}".strip()
