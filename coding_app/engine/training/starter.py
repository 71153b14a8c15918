"""The model that needs no training data: HSLDA fitted to the code set's own titles, plus wording."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import sampler
from coding_app.common.caching import cached
from coding_app.engine.archive import read_header
from coding_app.engine.models import Model, load_model, save_model
from coding_app.engine.reading import Vocabulary
from coding_app.engine.results import Thresholds
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import (
    SIGNALS,
    Fit,
    GuidelineSignal,
    MeaningSignal,
    Resources,
    TopicSignal,
    WordingSignal,
    installed_encoder,
    prepare_signals,
    target_vectors,
)
from coding_app.terminology import CodeSystem, load_code_system
from coding_app.terminology.book import INITIAL_ENCOUNTER, WORDING_SOURCES, book_digest, everyday_wordings

Progress = Callable[[float, str], object]

SETTINGS = TrainingSettings(topics=50, sweeps=80)
SOURCES = WORDING_SOURCES.plus("coding_app/engine/**/*.py", "coding_app/engine/**/*.txt", "sampler/**/*.py")
STARTER_SIGNALS = (WordingSignal.name, GuidelineSignal.name, TopicSignal.name)  # Those that need no charts.
MOST_TITLES = 16_000
CODES_PER_CHART = 4
EVERYDAY_REPEATS = 7  # Codes that have everyday terms are the ones that hospitals use.
PLAIN_SHARE = 0.3  # Of the time, where the encoder follows.
THRESHOLDS = Thresholds(missing=0.75, unsupported=0.03)


def starter_path(
    system_name: str, progress: Progress | None = None, meanwhile: Callable[[Path], object] = lambda path: None
) -> Path:
    """The file of the best starter that the installed references allow, made now if the cache lacks it.

    The encoder takes minutes over the codes' wordings. Before it starts, `meanwhile` is given a starter without it.
    """
    report = progress or (lambda fraction, message: None)
    encoder = installed_encoder()
    if encoder is None:
        return _plain_starter(system_name, report)

    def write(path: Path) -> None:
        plain = _plain_starter(system_name, lambda done, message: report(PLAIN_SHARE * done, message))
        meanwhile(plain)
        model = load_model(plain)
        _add_meaning(model, lambda done, message: report(PLAIN_SHARE + (1 - PLAIN_SHARE) * done, message))
        save_model(model, path)

    return cached(_file_name(system_name, encoder.digest), SOURCES, write, _if_whole)


def _file_name(system_name: str, encoder_digest: str = "") -> str:
    parts = [system_name, book_digest(system_name), encoder_digest, "starter.hslda"]
    return "-".join(filter(None, parts))


def _add_meaning(model: Model, report: Progress) -> None:
    meaning = MeaningSignal.prepare(model.system)
    # They are made now, so that no scoring worker has to.
    target_vectors(meaning.encoder, meaning.targets, lambda done: report(done, "Encoding the code titles"))
    signals = model.signals | {MeaningSignal.name: meaning}
    model.signals = Resources({name: signals[name] for name in SIGNALS if name in signals})  # The rules read it.


def _plain_starter(system_name: str, report: Progress) -> Path:
    return cached(
        _file_name(system_name),
        SOURCES,
        lambda path: save_model(_fit_starter(load_code_system(system_name), report), path),
        _if_whole,
    )


def _if_whole(path: Path) -> Path:
    read_header(path)  # A ZIP file's directory is at its end, so this fails on one that was cut short.
    return path


def _fit_starter(system: CodeSystem, report: Progress) -> Model:
    report(0.0, "Reading the code set")
    signals = prepare_signals(system, STARTER_SIGNALS)
    report(0.35, "Preparing the sampler")
    everyday: dict[str, list[str]] = {}
    for code, text, _ in everyday_wordings(system.name):
        everyday.setdefault(code, []).append(text)
    texts = _title_texts(system, everyday)
    vocabulary, documents = Vocabulary.build(texts.values())
    words = dict(zip(texts, documents, strict=True))
    # Titles are dealt into made-up charts: one title alone is too short to give a topic mix like a real note's.
    deck = np.random.default_rng(SETTINGS.seed).permutation([*texts, *list(everyday) * EVERYDAY_REPEATS])
    charts = np.array_split(deck, len(deck) // CODES_PER_CHART)
    estimator = sampler.HSLDA(
        system.parents,
        n_topics=SETTINGS.topics,
        n_sweeps=SETTINGS.sweeps,
        mu=SETTINGS.mu,
        sigma=SETTINGS.sigma,
        random_state=SETTINGS.seed,
    ).fit(
        [np.concatenate([words[code] for code in chart]) for chart in charts],
        [[system.index[code] for code in chart] for chart in charts],
        n_words=len(vocabulary),
        progress=lambda done, sweeps, _: report(0.55 + 0.4 * done / sweeps, "Fitting topics to the code titles"),
    )
    fit = Fit(estimator.posterior_, charts=0, code_counts=np.zeros(len(system), dtype=np.int32))
    return Model(
        system,
        vocabulary.words,
        SETTINGS,
        fit,
        estimator.trace_.tolist(),
        signals,
        thresholds=THRESHOLDS,
    )


def _title_texts(system: CodeSystem, everyday: dict[str, list[str]]) -> dict[str, str]:
    """A short text for each billable code: its title and everyday terms, with its category and section.

    ICD-10-CM repeats a title for each side and encounter, so there an even sample stands for the rest.
    """
    billable = [
        code
        for code in system.codes
        if system.is_billable(code) and (system.scheme.extension(code) in ("", INITIAL_ENCOUNTER) or code in everyday)
    ]
    step = -(-len(billable) // MOST_TITLES)
    return {
        code: "; ".join([*map(system.title, system.path(code)[1:3]), system.title(code), *everyday.get(code, ())])
        for place, code in enumerate(billable)
        if place % step == 0 or code in everyday
    }
