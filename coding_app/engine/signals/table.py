"""The signals, by name, in the order in which they read a note."""

from collections.abc import Iterable

from coding_app.encounter import Stay
from coding_app.engine.arrays import Integers
from coding_app.engine.reading import ParsedNote
from coding_app.engine.signals.habits import HabitSignal
from coding_app.engine.signals.meaning.library import installed_encoder
from coding_app.engine.signals.meaning.signal import MeaningSignal
from coding_app.engine.signals.phrases import PhraseSignal
from coding_app.engine.signals.rules import GuidelineSignal
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Resources, Signal
from coding_app.engine.signals.topics import TopicSignal
from coding_app.engine.signals.wording.signal import WordingSignal
from coding_app.engine.signals.words import WordSignal
from coding_app.terminology import CodeSystem

SIGNALS: dict[str, type[Signal]] = {
    kind.name: kind
    for kind in (WordingSignal, MeaningSignal, GuidelineSignal, HabitSignal, PhraseSignal, TopicSignal, WordSignal)
}


def available_signals(names: Iterable[str]) -> list[str]:
    """Those of `names` that a new model can have here. Meaning needs the encoder."""
    return [name for name in names if name != MeaningSignal.name or installed_encoder()]


def prepare_signals(system: CodeSystem, names: Iterable[str]) -> Resources:
    """The resources of a new model with these signals."""
    resources = Resources()
    for name in names:
        if not SIGNALS[name].suits(system):
            continue
        if missing := set(SIGNALS[name].needs) - resources.keys():
            raise ValueError(f"The signal {name} needs {', '.join(sorted(missing))} before it.")
        resources[name] = SIGNALS[name].prepare(system)
    return resources


class Panel:
    """One model's signals, ready to read charts."""

    def __init__(self, system: CodeSystem, resources: Resources) -> None:
        self.system = system
        self.signals = [SIGNALS[name](system, own) for name, own in resources.items()]

    def observe(self, note: ParsedNote, words: Integers, stay: Stay) -> ObservedChart:
        age, sex = note.patient()
        chart = ObservedChart(words, stay.completed_by(Stay(age=age, sex=sex)))
        for signal in self.signals:
            chart.observations[signal.name] = signal.observe(note, chart)
        return chart

    def read(self, fit: Fit, chart: ObservedChart) -> dict[str, Opinion]:
        """A signal that had no chart to learn from has no opinion."""
        ready = [signal for signal in self.signals if signal.state_kind is None or signal.name in fit.states]
        return {signal.name: signal.read(fit, chart) for signal in ready}
