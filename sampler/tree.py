"""A label tree, with an "itself" leaf under each inner node that is a label in its own right."""

import numpy as np
from numpy.typing import ArrayLike


def as_indices(values: ArrayLike, name: str, *, below: int, lowest: int = 0) -> np.ndarray:
    """`values` as a flat int32 array, or a ValueError that says what is wrong with them."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a flat sequence of integers")
    if array.size and (array.min() < lowest or array.max() >= below):
        raise ValueError(f"{name} must lie between {lowest} and {below - 1}")
    return array.astype(np.int32, copy=False)


def depths_of(parents: np.ndarray) -> np.ndarray:
    """Each node's number of ancestors, by pointer doubling."""
    depths = (parents >= 0).astype(np.int64)
    above = parents.copy()
    for _ in range(len(parents).bit_length() + 1):
        climbing = np.flatnonzero(above >= 0)
        if not climbing.size:
            return depths
        depths[climbing] += depths[above[climbing]]
        above[climbing] = above[above[climbing]]
    raise ValueError("parents must form a tree, but they hold a cycle")


class LabelTree:
    """The caller's nodes, then the "itself" leaves, are together the *units*. The root is numbered after them."""

    def __init__(self, parents: ArrayLike, labelled_nodes: ArrayLike = ()) -> None:
        self.n_nodes = int(np.size(parents))
        self.parents = as_indices(parents, "parents", below=self.n_nodes, lowest=-1)
        is_inner = np.zeros(self.n_nodes, bool)
        is_inner[self.parents[self.parents >= 0]] = True
        labelled = np.unique(as_indices(labelled_nodes, "labels", below=self.n_nodes))
        self.inner_labels = labelled[is_inner[labelled]]
        self.root = self.n_units = self.n_nodes + len(self.inner_labels)

        unit_parents = np.concatenate([self.parents, self.inner_labels]).astype(np.intp)
        self.depths = depths_of(unit_parents)
        self.unit_parents = np.where(unit_parents < 0, self.root, unit_parents)
        by_depth = np.argsort(self.depths, kind="stable")
        levels = np.split(by_depth, np.flatnonzero(np.diff(self.depths[by_depth])) + 1)
        self.levels = [(units, self.unit_parents[units]) for units in levels]

        # The leaf unit that stands for each node as a label, and whether there is one.
        self.label_units = np.arange(self.n_nodes)
        self.label_units[self.inner_labels] = np.arange(self.n_nodes, self.n_units)
        self.is_label = ~is_inner
        self.is_label[self.inner_labels] = True

    def with_ancestors(self, nodes: ArrayLike) -> np.ndarray:
        """A mask over the units and the root: true for `nodes` and everything above them."""
        mask = np.zeros(self.n_units + 1, bool)
        mask[self.root] = True
        units = as_indices(nodes, "nodes", below=self.n_nodes)
        while (units := units[~mask[units]]).size:
            mask[units] = True
            units = self.unit_parents[units]
        return mask
