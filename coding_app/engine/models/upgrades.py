"""From each released format of the model file to the next. A step rearranges the JSON; arrays are numbers."""

from typing import Any

Content = dict[str, Any]


def upgrade_model(content: Content, version: int) -> Content:
    if version < 2:
        content = _name_the_signals(content)
    return content


def upgrade_fit(fit: Content, version: int) -> Content:
    """A retraining that was under way at an upgrade has fits of the old format in its workspace."""
    if version < 2:
        fit = _name_the_states(fit)
    return fit


def _name_the_signals(model: Content) -> Content:
    """Format 1 had a field for each signal, and format 2 keeps each under its name."""
    lexicon, ranker = model.pop("lexicon"), model.pop("wording_ranker")
    wording = {"lexicon": lexicon, "ranker": ranker}
    if lexicon is None:
        model["signals"] = {}
    elif model["fit"]["charts"] == 0:
        model["signals"] = {"wording": wording, "topics": None}
    else:
        model["signals"] = {"wording": wording, "habits": None, "phrases": None, "topics": None, "words": None}
    model["fit"] = _name_the_states(model["fit"])
    model["folds"] = [_name_the_states(fold) for fold in model["folds"]]
    return model


def _name_the_states(fit: Content) -> Content:
    words, habits = fit.pop("words"), fit.pop("habits")
    fit["states"] = {}
    if words:
        fit["states"]["words"] = words
    if habits:
        fit["states"]["habits"] = {"entries": habits["entries"], "codes": habits["codes"]}
        fit["states"]["phrases"] = {"tally": habits["phrases"], "nodes": habits["phrase_nodes"]}
        fit["code_pairs"] = habits["pairs"]
    return fit
