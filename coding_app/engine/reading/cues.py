"""The words that change what a mention means, after NegEx (Chapman 2001) and ConText (Harkema 2009)."""

from enum import IntEnum
from typing import NamedTuple


class Assertion(IntEnum):
    """What is said of a word. Where cues overlap, the higher one holds."""

    AFFIRMED = 0
    HISTORICAL = 1
    UNCERTAIN = 2
    FAMILY = 3
    HYPOTHETICAL = 4
    NEGATED = 5
    RULED_OUT = 6  # Negated, and overriding earlier suspicion too.


class Cue(NamedTuple):
    """`ahead` and `behind` are the most words that it reaches each way. With neither, it only looks like a cue."""

    assertion: Assertion
    ahead: int = 0
    behind: int = 0


def _phrases(listed: str) -> list[tuple[str, ...]]:
    return [tuple(phrase.split()) for phrase in listed.split(",")]


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FAR = 40
_SHOWN = "have show reveal demonstrate suggest indicate develop report present experience endorse find identify detect"
_THOUGHTS = [
    f"{verb} {rest}" for verb in ("think", "believe", "feel") for rest in ("he", "she", "this", "that he", "that she")
]
_NOT = ("not", "didn't", "doesn't", "don't", "never")
_LISTED = {
    Cue(Assertion.NEGATED, ahead=FAR): """no, without, w/o, denied, deny, denying, neither, nor, negative for,
        neg for, free of, absence of, no longer, not consistent with, not suggestive of, not compatible with,
        not associated with, not accompanied by, not due to, not diagnosed with, not known to have,
        not felt to have, not thought to have, not felt to be, not thought to be, not appear to have, never had,
        never been diagnosed with, not had, not found to have, not noted to have, not complain of, no evidence,
        unremarkable for, failed to show, failed to reveal, low suspicion for, rather than, not meet criteria for,
        argues against, argued against, not any, clear of, not believed to have,"""
    + ", ".join(f"{negation} {verb}" for negation in _NOT for verb in [*_SHOWN.split(), *_THOUGHTS]),
    Cue(Assertion.NEGATED, ahead=2): "not, never, doesn't, didn't, isn't, wasn't, doubt",
    Cue(Assertion.NEGATED, ahead=4, behind=FAR): "negative, neg, absent, unlikely, less likely",
    Cue(Assertion.NEGATED, behind=FAR): """not seen, not found, not present, not identified, not detected,
        not observed, not noted, not evident, not confirmed, not demonstrated, not appreciated, not suspected,
        not likely, not palpable, not supported, not visualized, not occur, none, nonreactive, was denied,
        were denied, is denied, were negative""",
    Cue(Assertion.NEGATED, ahead=FAR, behind=FAR): "denies",
    Cue(Assertion.NEGATED, behind=1): "free",
    Cue(Assertion.RULED_OUT, ahead=FAR, behind=FAR): "ruled out, excluded, r/o'd, discarded",
    Cue(Assertion.RULED_OUT, ahead=FAR): "ruled out for, rules out, ruling out, excludes",
    Cue(Assertion.UNCERTAIN, behind=FAR): """not ruled out, not be ruled out, cannot be ruled out,
        not been ruled out, not excluded, not be excluded, cannot be excluded, to be ruled out,
        not be entirely excluded, can't be ruled out, not yet ruled out, not be completely ruled out,
        cannot be entirely excluded""",
    Cue(Assertion.UNCERTAIN, ahead=8, behind=5): "suspected, likely, probable, possible, presumed",
    Cue(Assertion.UNCERTAIN, ahead=8): """probably, possibly, presumably, presumptive, questionable, question of,
        ?, suspicion of, suspicion for, suspicious for, suspect, concern for, concerning for, suggestive of,
        suggesting, consistent with, compatible with, c/w, may have, might have, may represent, may be, could be,
        rule out, r/o, cannot rule out, not rule out, cannot exclude, not exclude, thought to have, felt to have,
        versus, vs""",
    Cue(Assertion.HYPOTHETICAL, ahead=FAR): """if, unless, should you, should he, should she, should they,
        should the patient, should there, in case of, in the event of, return for, return with, call for, call me,
        call us, to call, call with, watch for, watch out for, monitor for, monitored for, observe for,
        look out for, return precautions, warning signs, seek, warned, risks, differential, to prevent, to avoid,
        prevention of, come back, to the emergency room for any, to the emergency department for any, call your,
        call the, notify, return to the, return to ed, return to er, go to the, may cause, can cause,
        may experience, may develop, could develop""",
    Cue(
        Assertion.HYPOTHETICAL, ahead=5
    ): """risk of, possibility of, risk for, risk factors for, prn, p.r.n, as needed for,
        screening for, screened for, screen for, prophylaxis for, prophylaxis against, vaccinated against,
        vaccinated for, evaluate for, assess for, tested for, check for, exposure to, exposed to""",
    Cue(Assertion.HYPOTHETICAL, behind=2): """prophylaxis, ppx, precautions, vaccine, vaccination, immunization,
        shot, prevention, risk, screening, screen, clinic, service, team, protocol, scale""",
    Cue(Assertion.FAMILY, ahead=FAR): "family history, family hx, fh, fhx, family members with",
    Cue(Assertion.FAMILY, behind=FAR): "runs in, run in, in the family, in his family, in her family",
    Cue(Assertion.HISTORICAL, ahead=FAR): "history of, h/o, hx of, hx, pmh, medical history, surgical history",
    Cue(Assertion.HISTORICAL, ahead=6): "s/p, status post, previous, prior, former, remote, previously, old, past",
    Cue(Assertion.HISTORICAL, behind=8): "years ago, in the past, as a child, in childhood, survivor, years earlier",
    Cue(Assertion.AFFIRMED): """no change, no changes, no improvement, no increase, no significant change,
        no relief, no interval change, no response, not only, not necessarily, not improving, not improved,
        not controlled, not well controlled, not responding, not resolved, not otherwise, not on, not requiring,
        without difficulty, without improvement, without relief, without change, with or without, gram negative,
        coagulase negative, coag negative, rh negative, culture negative, triple negative, receptor negative,
        her2 negative, negative pressure, prior to, year old, years old, month old, months old, day old, week old,
        yr old, day history of, days history of, week history of, weeks history of, month history of,
        months history of, hour history of, history of present, the past, as possible, if possible, even if,
        as if, no doubt, not resuscitate, high risk, returned to the, self""",
}
CUES = {phrase: cue for cue, listed in _LISTED.items() for phrase in _phrases(listed)}

RELATIVES = words(
    """mother father mom dad sister sisters brother brothers sibling siblings parent parents son sons daughter daughters
    aunt aunts uncle uncles grandmother grandfather grandparent grandparents cousin cousins niece nephew relatives"""
)
OTHER_PEOPLE = words("wife husband partner spouse friend roommate neighbor coworker")
HAS_CONDITION = words("had has have with died diagnosed suffered suffers history passed deceased developed treated : (")
ONLY_PRESENT = words(
    """reports reported states stated says said noted notes noticed found brought called bedside present who he she him
    accompanied requested agreed declined visited told discussed patient been"""
)
# A cue's reach ends at these.
TURNS = words(
    """but however although though yet except aside apart ; whereas nevertheless which who because since while until
    despite then therefore so besides"""
)
NEW_SUBJECT = words("he she patient pt they we")
NEW_EVENT = words(
    "admitted presents presented presenting comes came now currently developed transferred found underwent"
)
VERBS = words(
    """is was are were has had have improved improving resolved treated started continued remained remains showed shows
    revealed reveals developed diagnosed required requiring received complains complained reports reported endorses
    admits positive confirmed controlled stable worsening persists persisted continues"""
)
LINKS = words("secondary due despite given following after during from")
OWN = words("his her their your")
