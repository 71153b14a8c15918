"""Present on admission."""

from coding_app.terminology.tree import CodeSystem


def is_poa_exempt(system: CodeSystem, code: str) -> bool:
    """Whether the code needs no indicator, because it cannot arise during a stay."""
    return code in system.scheme.poa_exempt
