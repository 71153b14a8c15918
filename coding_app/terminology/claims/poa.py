"""Codes that need no present-on-admission indicator, because they cannot arise during a stay."""

from coding_app.terminology.code_ranges import CodeRanges
from coding_app.terminology.tree import CodeSystem

_EXEMPT = {
    # As Medicare listed them for fiscal year 2015.
    "icd9cm": CodeRanges(
        "137-139 268.1 326 412 438 677 905-909 E929 E959 E989",  # Late effects.
        "650 660.7 740-759",  # Normal delivery, failed forceps, congenital anomalies.
        "E000-E849.6 E849.8-E849.9",  # Activities, transport, and every place but a residential institution.
        "E883.1-E883.2 E884.0-E884.1 E885.0-E885.4 E886.0",  # Falls outdoors and in sport.
        "E890 E893.0 E893.2 E894-E895 E897",  # Fires at home and outdoors.
        "E917.0-E917.2 E917.5-E917.6 E919.0-E919.1 E919.3-E919.9",  # Sport, crowds and machinery.
        "E921-E922 E926.2 E928.0-E928.8",  # Explosions, firearms and the environment.
        "E970-E979 E981-E982 E985 E987.0 E987.2 E990-E999",  # Legal intervention, terrorism, unknown intent, war.
        "V02-V07 V10-V39 V42-V46 V49.6-V49.85 V50-V62 V64-V86 V87.32 V87.4-V91",  # History, status and encounters.
    ),
    # Only the plain cases. For any other code the indicator is asked for, which does no harm.
    "icd10cm": CodeRanges(
        "B90-B94 E64 I25.2 I69 O94",  # Late effects.
        "O80 Q00-Q99 Z37-Z38 Z3A",  # Delivery, birth and congenital anomalies.
        "Z68 Z79-Z87",  # Body mass, long-term drug use, family and personal history.
    ),
}


def is_poa_exempt(system: CodeSystem, code: str) -> bool:
    return code in _EXEMPT.get(system.name, ())
