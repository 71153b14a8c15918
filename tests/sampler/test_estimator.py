import numpy as np
import pytest
from sklearn.base import clone

from sampler import HSLDA


def fit(planted, *, progress=None, checkpoint=None, **options):
    estimator = HSLDA(planted.parents, **{"n_topics": 10, "n_sweeps": 12, "random_state": 1, **options})
    return estimator.fit(planted.documents, planted.labels, progress=progress, checkpoint=checkpoint)


def assert_same_fit(one, other):
    np.testing.assert_equal(one.posterior_.to_arrays(), other.posterior_.to_arrays())
    np.testing.assert_array_equal(one.trace_, other.trace_)


VARIANTS = [
    {},
    {"inference": "collapsed"},
    {"method": "slda"},
    {"method": "lda-regression"},
    {"centre_on_parent": True},
]


@pytest.mark.parametrize("options", [*VARIANTS, {"n_topics": 50}], ids=str)
def test_planted_topics_and_labels_are_recovered(planted, options):
    model = fit(planted, n_sweeps=200, **options)
    distances = np.abs(planted.topic_words[:, None] - model.posterior_.topic_words).sum(axis=2) / 2
    assert distances.min(axis=1).max() < 0.15
    probabilities = model.predict_proba(planted.new_documents)
    assert np.mean((probabilities[:, 2:8] > 0.5) == planted.new_applies) > 0.95
    assert probabilities[:, 9:].mean() < 0.005
    assert model.trace_[-1] > model.trace_[0]


def test_plain_lda_needs_no_labels(planted):
    model = HSLDA([], method="lda", n_topics=10, n_sweeps=200, random_state=1).fit(planted.documents)
    assert (planted.topic_words @ model.posterior_.topic_words.T).max(axis=1).min() > 0.095
    assert model.predict_proba(planted.new_documents).shape == (100, 0)


def test_with_absent_labels_unobserved_mu_supplies_the_pressure(planted):
    low, high = (
        fit(planted, absent_labels="unobserved", mu=mu, sigma=1, n_sweeps=100).predict_proba(planted.new_documents)[
            :, 2:8
        ]
        for mu in (-3, 0)
    )
    absent = ~planted.new_applies
    assert low[absent].mean() < 0.2 < 0.4 < high[absent].mean()
    assert low[~absent].mean() > 4 * low[absent].mean()


@pytest.mark.parametrize("options", [*VARIANTS, {"absent_labels": "unobserved"}], ids=str)
def test_the_seed_decides_the_result_whatever_the_threads(planted, options):
    single = fit(planted, n_threads=1, **options)
    assert_same_fit(single, fit(planted, n_threads=3, **options))
    assert fit(planted, random_state=2, **options).trace_[-1] != single.trace_[-1]


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_a_cancelled_fit_resumes_to_the_same_result(planted, tmp_path, options):
    path, seen = tmp_path / "chain", []

    def cancel(sweep, n_sweeps, log_likelihood):
        if sweep == n_sweeps - 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(planted, progress=cancel, checkpoint=path, checkpoint_seconds=0, **options)
    resumed = fit(planted, progress=lambda *report: seen.append(report), checkpoint=path, **options)
    whole = fit(planted, **options)
    assert_same_fit(resumed, whole)
    total = len(whole.trace_)
    assert seen == [(sweep, total, whole.trace_[sweep - 1]) for sweep in range(total - 2, total + 1)]
    assert list(tmp_path.iterdir()) == [path]


def test_a_foreign_or_damaged_checkpoint_is_not_used(planted, tmp_path, caplog):
    path = tmp_path / "chain"
    fit(planted, mu=-2, checkpoint=path, checkpoint_seconds=0)
    assert_same_fit(fit(planted, checkpoint=path), fit(planted))
    assert "other data or settings" in caplog.text
    path.write_bytes(path.read_bytes()[:500])
    assert_same_fit(fit(planted, checkpoint=path), fit(planted))
    assert "damaged" in caplog.text


def test_titles_of_a_few_words_are_learned():
    random = np.random.default_rng(0)
    parents = [-1] * 8 + [node // 40 for node in range(320)]
    documents = [10 * parent + random.integers(10, size=random.integers(3, 8)) for parent in parents[8:]]
    model = HSLDA(parents, n_topics=16, n_sweeps=200, random_state=0)
    model.fit([*documents, []], [[node] for node in range(8, 328)] + [[8]])
    assert np.mean(model.predict_proba(documents)[:, :8].argmax(axis=1) == parents[8:]) > 0.95


@pytest.mark.parametrize("inference", ["explicit", "collapsed"])
@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 1e4, "mu": -30},
        {"sigma": 1e-4, "mu": 30},
        {"n_topics": 1},
        {"alpha": 1e-6, "alpha_prime": 1e-6, "gamma": 1e-6, "hyperprior": None},
        {"alpha": 1e6, "alpha_prime": 1e6, "gamma": 1e6},
    ],
    ids=str,
)
def test_extreme_settings_and_repeated_documents_stay_finite(options, inference):
    documents = [[0]] * 3 + [[0, 1]] * 3000 + [[2] * 5000, []]
    labels = [[1], [2], [1]] + [[3], []] * 1500 + [[0], [1]]
    model = HSLDA([-1, 0, 0, -1], **{"n_topics": 16, "n_sweeps": 20, "random_state": 0, **options}, inference=inference)
    probabilities = model.fit(documents, labels).predict_proba([[0], [2, 2], []])
    assert np.isfinite(model.trace_).all()
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert np.abs(model.posterior_.coefficients(range(4))).max() < 1e3


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"n_topics": 0}, {}, "n_topics"),
        ({"n_sweeps": 0}, {}, "n_sweeps"),
        ({"burn_in": 300}, {}, "burn_in"),
        ({"mu": float("nan")}, {}, "mu"),
        ({"sigma": 0}, {}, "sigma"),
        ({"gamma": -1}, {}, "positive"),
        ({"method": "svm"}, {}, "method must be one of"),
        ({"n_threads": 0}, {}, "n_threads"),
        ({"random_state": -1}, {}, "random_state"),
        ({"parents": [1, 0]}, {}, "cycle"),
        ({"parents": [-1, 2]}, {}, "parents must lie"),
        ({}, {"labels": [[2]]}, "labels must lie"),
        ({}, {"labels": [[0], [1]]}, "1 documents but 2"),
        ({}, {"labels": None}, "needs labels"),
        ({}, {"documents": [[]]}, "no words"),
        ({}, {"documents": [[-1]]}, "word ids must lie"),
        ({}, {"documents": [[0.5]]}, "integers"),
        ({}, {"n_words": 1}, "word ids must lie"),
    ],
)
def test_bad_input_is_named(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        HSLDA(**{"parents": [-1, 0], **options}).fit(**{"documents": [[0, 1]], "labels": [[1]], **arguments})


def test_an_unfitted_model_says_so():
    with pytest.raises(ValueError, match="not been fitted"):
        HSLDA([-1]).predict_proba([[0]])


def test_scikit_learn_can_clone_it(planted):
    fitted = fit(planted, mu=-2)
    assert_same_fit(clone(fitted).set_params(mu=-1).fit(planted.documents, planted.labels), fit(planted))
    with pytest.raises(ValueError, match="no setting topics"):
        fitted.set_params(topics=3)
