import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import gamma, ndtr

import sampler
from sampler import HSLDA, Posterior
from tests.sampler.reference import path_of

MIXES = np.random.default_rng(0).dirichlet(np.full(10, 0.3), 20)


@pytest.fixture(scope="module")
def posteriors(planted):
    """Node 0 is an inner node that is also assigned by itself, in place of its child 2."""
    labels = [np.where(nodes == 2, 0, nodes) for nodes in planted.labels]
    return {
        method: HSLDA(planted.parents, method=method, n_topics=10, n_sweeps=150, random_state=1)
        .fit(planted.documents, labels)
        .posterior_
        for method in ("hslda", "slda")
    }


@pytest.fixture
def posterior(posteriors):
    return posteriors["hslda"]


@pytest.mark.parametrize("threshold", [0.0, -1.5, 2.0])
def test_a_node_is_the_product_of_probits_down_its_path(posterior, planted, threshold):
    given_parent = ndtr(MIXES @ posterior.coefficients(range(11)).T - threshold)
    expected = np.transpose([given_parent[:, path_of(planted.parents, node)].prod(axis=1) for node in range(11)])
    np.testing.assert_allclose(posterior.node_proba(MIXES, threshold), expected, rtol=1e-4)


@pytest.mark.parametrize("method", ["hslda", "slda"])
def test_no_child_is_likelier_than_its_parent_and_a_batch_changes_nothing(posteriors, method):
    posterior = posteriors[method]
    nodes, children = posterior.node_proba(MIXES), np.flatnonzero(posterior.parents >= 0)
    assert (nodes[:, children] <= nodes[:, posterior.parents[children]]).all()
    assert (posterior.label_proba(MIXES) <= nodes + 1e-12).all()
    for mix in (MIXES[0], MIXES):
        apart = posterior.node_proba(mix), posterior.label_proba(mix)
        np.testing.assert_array_equal(posterior.node_and_label_proba(mix), apart)
    np.testing.assert_array_equal(posterior.node_proba(MIXES[3]), nodes[3])


@pytest.mark.parametrize("method", ["hslda", "slda"])
def test_an_inner_node_is_a_label_only_if_it_was_assigned(posteriors, method):
    posterior = posteriors[method]
    own_words, childs_words = (
        posterior.label_proba(posterior.infer(np.arange(30) % 10 + first)[0]) for first in (0, 10)
    )
    assert own_words[0] > 0.9 > 0.1 > childs_words[0]
    assert childs_words[3] > 0.9
    assert own_words[1] == own_words[8] == 0


def test_known_codes_start_the_path_lower_down(posterior):
    given_parent = ndtr(posterior.coefficients(range(11)) @ MIXES[0])
    plain, given = posterior.label_proba(MIXES[0]), posterior.label_proba_given(MIXES[0], [5])
    np.testing.assert_allclose(given[5:8], given_parent[5:8], rtol=1e-4)
    np.testing.assert_array_equal(given[:5], plain[:5])
    np.testing.assert_array_equal(posterior.label_proba_given(MIXES[[0, 0]], [[5], []]), [given, plain])


def test_inference_is_close_to_exact_enumeration(posterior):
    random = np.random.default_rng(0)
    topic_words = np.pad(random.dirichlet(np.full(6, 0.4), 3), [(0, 7), (0, 0)])  # only three topics are possible
    prior, words = np.full(10, 0.7), np.array([0, 3, 3, 5, 1, 0, 0, 2])
    model = Posterior.from_arrays({**posterior.to_arrays(), "topic_words": topic_words, "topic_prior": prior})
    states = np.array(list(itertools.product(range(3), repeat=len(words))))
    chosen = np.eye(10)[states]
    weights = topic_words[states, words].prod(axis=1) * gamma(chosen.sum(axis=1) + prior).prod(axis=1)
    exact = np.average(chosen, axis=0, weights=weights)
    mix, topics = model.infer(words)
    np.testing.assert_allclose(mix, exact.mean(axis=0), atol=0.04)  # the fixed point is an approximation
    np.testing.assert_array_equal(topics, exact.argmax(axis=1))
    np.testing.assert_array_equal(model.infer(words[::-1])[0], mix)


def test_an_empty_document_gets_the_prior_mix(posterior):
    mix, topics = posterior.infer([])
    np.testing.assert_allclose(mix, posterior.topic_prior / posterior.topic_prior.sum())
    assert topics.size == 0


def test_only_nodes_with_active_pairs_are_stored(posterior):
    assert len(posterior.to_arrays()["weights"]) == 9 + 1 + 1  # nodes 0 to 8, node 0 itself, and the prior
    np.testing.assert_array_equal(posterior.coefficients(9), np.full(10, -1))


@pytest.mark.parametrize("method", ["hslda", "slda"])
def test_a_saved_posterior_predicts_the_same_with_numpy_alone(posteriors, method, tmp_path):
    posterior = posteriors[method]
    np.savez(tmp_path / "model.npz", **posterior.to_arrays())
    program = (
        "import sys, numpy, sampler; model = sampler.Posterior.from_arrays(numpy.load(sys.argv[1]));"
        "print(model.node_proba(model.infer([1, 2, 30])[0]).tolist(), {'numba', 'scipy'} & set(sys.modules))"
    )
    root = Path(sampler.__file__).parents[1]
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "model.npz"], cwd=root, text=True)
    assert output.strip() == f"{posterior.node_proba(posterior.infer([1, 2, 30])[0]).tolist()} set()"


@pytest.mark.parametrize(
    "damage",
    [lambda array: None, lambda array: array[None], lambda array: array * np.nan, lambda array: array.astype(str)],
    ids=["missing", "shape", "nan", "text"],
)
def test_every_damaged_array_is_refused(posterior, damage):
    arrays = posterior.to_arrays()
    for name, array in arrays.items():
        damaged = {key: value for key, value in {**arrays, name: damage(array)}.items() if value is not None}
        with pytest.raises(ValueError, match=name):
            Posterior.from_arrays(damaged)


@pytest.mark.parametrize(("name", "shift"), [("version", 1), ("weight_rows", 5), ("parents", 1), ("topic_prior", -99)])
def test_values_out_of_range_are_refused(posterior, name, shift):
    arrays = posterior.to_arrays()
    with pytest.raises(ValueError, match=f"{name}|format 2"):
        Posterior.from_arrays({**arrays, name: arrays[name] + shift})


def test_bad_prediction_input_is_named(posterior):
    with pytest.raises(ValueError, match="word ids"):
        posterior.infer([60])
    with pytest.raises(ValueError, match="10 finite numbers"):
        posterior.node_proba([0.5, 0.5])
    with pytest.raises(ValueError, match="one list of nodes for each"):
        posterior.label_proba_given(MIXES, [[1]])
