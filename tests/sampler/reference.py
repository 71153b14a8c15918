"""The model written out slowly and plainly, to check the kernels against."""

import numpy as np

from sampler import HSLDA
from sampler.chain import Chain
from sampler.kernels.topics import Corpus
from sampler.pairs import ActivePairs
from sampler.threads import Threads
from sampler.tree import LabelTree


def path_of(parents, node):
    return [] if node < 0 else [*path_of(parents, parents[node]), int(node)]


def active_labels(parents, labels, absent_labels):
    """The nodes whose parent applies to a document and whose own value is known."""
    applied = {node for label in labels for node in path_of(parents, label)}
    if absent_labels == "unobserved":
        return sorted(applied)
    return [node for node, parent in enumerate(parents) if parent < 0 or parent in applied]


def topic_conditional(other_counts, topic_prior, word_term, coefficients, auxiliaries):
    """The paper's equation 1, for a token whose document's other tokens have `other_counts`."""
    n_topics = len(topic_prior)
    mix_if_chosen = (other_counts + np.eye(n_topics)) / (other_counts.sum() + 1)
    log_labels = -((mix_if_chosen @ coefficients.T - auxiliaries) ** 2).sum(axis=1) / 2
    weights = (other_counts + topic_prior) * word_term * np.exp(log_labels - log_labels.max())
    return weights / weights.sum()


def coefficient_conditional(mixes, auxiliaries, mu, sigma):
    """The mean and the precision of η."""
    precision = np.eye(mixes.shape[1]) / sigma + mixes.T @ mixes
    return np.linalg.solve(precision, mu / sigma + mixes.T @ auxiliaries), precision


def make_chain(parents, documents, labels, n_words, seed=0, **options):
    """A chain and its active pairs. The tree has no "itself" leaves, so a node can apply without any child."""
    settings = HSLDA(parents, **options)._settings()
    tree, lengths = LabelTree(parents), np.array([len(words) for words in documents])
    corpus = Corpus(np.cumsum([0, *lengths]), np.concatenate(documents).astype(np.int32))
    labelled = np.repeat(np.arange(len(labels)), [len(nodes) for nodes in labels])
    pairs = ActivePairs(tree, labelled, np.concatenate(labels).astype(np.int32), lengths > 0, settings)
    return Chain(tree, corpus, n_words, pairs, settings, seed, Threads(1)), pairs
