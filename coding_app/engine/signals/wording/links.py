"""Conditions that the classification presumes to be related whenever a patient has both."""

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Integers, among
from coding_app.terminology import CodeSystem

# With hypertension, a code that starts with the first of each pair calls for the second, in place of hypertension's.
HYPERTENSION = {"icd9cm": "401.9", "icd10cm": "I10"}
WITH_HYPERTENSION = {
    "icd9cm": ((("585.5", "585.6"), "403.91"), (("585",), "403.90")),
    "icd10cm": ((("N18.5", "N18.6"), "I12.0"), (("N18",), "I12.9"), (("I50",), "I11.0")),
}


def presumed_links(
    system: CodeSystem, nodes: Integers, is_clear: NDArray[np.bool_]
) -> tuple[list[int], list[int], list[int]]:
    """Mentions that count for a combination code too, that code for each, and the codes that it absorbs."""
    codes = {system.codes[node]: node for node in set(nodes[is_clear].tolist())}
    hypertension = HYPERTENSION.get(system.name, "")
    if hypertension in codes:
        for partners, combination in WITH_HYPERTENSION[system.name]:
            linked = [node for code, node in codes.items() if code.startswith(partners)]
            if linked and combination in system:
                both = np.flatnonzero(is_clear & among(nodes, [*linked, codes[hypertension]])).tolist()
                return both, [system.index[combination]] * len(both), [system.index[hypertension]]
    return [], [], []
