"""A code system as a tree."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coding_app.terminology.scheme import Entry, Scheme


class CodeSystem:
    """Codes with their titles. A parent comes before its children, and top-level codes have parent -1."""

    def __init__(self, scheme: Scheme, codes: Sequence[str], titles: Sequence[str], parents: Sequence[int]) -> None:
        self.scheme = scheme
        self.name = scheme.name
        self.label = scheme.label
        self.codes = tuple(codes)
        self.titles = tuple(titles)
        self.parents: NDArray[np.int32] = np.asarray(parents, dtype=np.int32)
        self.index = {code: node for node, code in enumerate(self.codes)}
        if not len(self.index) == len(self.codes) == len(self.titles) == len(self.parents):
            raise ValueError("each code needs one title and one parent")
        if np.any(self.parents >= np.arange(len(self.codes))) or np.any(self.parents < -1):
            raise ValueError("parents must come before their children")

    @classmethod
    def from_entries(cls, scheme: Scheme, entries: Sequence[Entry]) -> "CodeSystem":
        nodes = {"": -1} | {entry.code: node for node, entry in enumerate(entries)}
        codes = [entry.code for entry in entries]
        titles = [entry.title for entry in entries]
        return cls(scheme, codes, titles, [nodes[entry.parent] for entry in entries])

    def __contains__(self, code: object) -> bool:
        return code in self.index

    def __len__(self) -> int:
        return len(self.codes)

    def normalise(self, raw: str) -> str:
        """The code as this system writes it, whether or not it is in the set. Never padded."""
        return self.scheme.spell(raw)

    def title(self, code: str) -> str:
        """Empty for a code outside the set."""
        return self.titles[self.index[code]] if code in self else ""

    def parent(self, code: str) -> str | None:
        node = self.parents[self.index[code]] if code in self else -1
        return self.codes[node] if node >= 0 else None

    def children(self, code: str | None) -> list[str]:
        """The codes directly beneath a code, or the top-level codes for None."""
        node = -1 if code is None else self.index.get(code, -2)
        return [self.codes[child] for child in self._children.get(node, ())]

    def leaves_beneath(self, code: str) -> list[str]:
        """The code itself, if it is billable."""
        children = self.children(code)
        return [leaf for child in children for leaf in self.leaves_beneath(child)] if children else [code]

    def path(self, code: str) -> list[str]:
        """From the top-level code down to this one. Empty for a code outside the set."""
        path = []
        node = self.index.get(code, -1)
        while node >= 0:
            path.append(self.codes[node])
            node = self.parents[node]
        return path[::-1]

    def chapter(self, code: str) -> str:
        return self.path(code)[0] if code in self else code

    def category(self, code: str) -> str:
        """The highest assignable code on the path: 428 for 428.23."""
        return self.codes[self.categories[self.index[code]]] if code in self else code

    def is_billable(self, code: str) -> bool:
        return code in self and bool(self.leaves[self.index[code]])

    def is_assignable(self, code: str) -> bool:
        """Whether a chart can carry it, billable or not. Chapters and sections cannot be assigned."""
        return code in self and self.scheme.is_assignable(code)

    def paths(self, nodes: NDArray[np.integer]) -> NDArray[np.int64]:
        """A row for each node: itself, its parent, and so on, padded with at least one -1."""
        levels = [np.asarray(nodes, dtype=np.int64)]
        while np.any(levels[-1] >= 0):
            levels.append(np.where(levels[-1] >= 0, self.parents[levels[-1]], -1))
        return np.stack(levels, axis=1)

    def category_sums(self, values: NDArray[np.number], nodes: NDArray[np.integer]) -> NDArray[np.float64]:
        """For each of `nodes`, the sum over its whole category of `values`, which has one for every node."""
        nonzero = np.flatnonzero(values != 0)
        sums = np.bincount(self.categories[nonzero], values[nonzero].astype(np.float64), len(self))
        return sums[self.categories[nodes]].astype(np.float64)

    @cached_property
    def digest(self) -> str:
        """Tells one tree from another of the same name: a model keeps the tree that it was trained on."""
        content = "\n".join(self.codes + self.titles).encode() + self.parents.tobytes()
        return hashlib.blake2b(content, digest_size=6).hexdigest()

    @cached_property
    def leaves(self) -> NDArray[np.bool_]:
        leaves = np.ones(len(self), dtype=bool)
        leaves[self.parents[self.parents >= 0]] = False
        return leaves

    @cached_property
    def categories(self) -> NDArray[np.int32]:
        """Each node's category node. A chapter or section is its own."""
        categories = list(range(len(self)))
        for node, parent in enumerate(self.parents.tolist()):
            if parent >= 0 and self.is_assignable(self.codes[parent]):
                categories[node] = categories[parent]
        return np.array(categories, dtype=np.int32)

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for node, parent in enumerate(self.parents.tolist()):
            children.setdefault(parent, []).append(node)
        return children
