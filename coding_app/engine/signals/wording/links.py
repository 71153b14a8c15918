"""Conditions that the classification presumes to be related whenever a patient has both."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Integers, among
from coding_app.terminology import CodeSystem


class Link(NamedTuple):
    mentions: Integers  # Those that count for the combination code too.
    combination: int
    absorbed: int  # The node that the combination is coded in place of.


def presumed_link(system: CodeSystem, nodes: Integers, is_clear: NDArray[np.bool_]) -> Link | None:
    """The first of the code system's combinations that some mentions make. `nodes` has each mention's code."""
    stated = {system.codes[node]: node for node in set(nodes[is_clear].tolist())}
    for rule in system.scheme.combinations:
        if rule.condition not in stated or rule.code not in system:
            continue
        if partners := [node for code, node in stated.items() if code.startswith(rule.partners)]:
            condition = stated[rule.condition]
            mentions = np.flatnonzero(is_clear & among(nodes, [*partners, condition]))
            return Link(mentions, system.index[rule.code], condition)
    return None
