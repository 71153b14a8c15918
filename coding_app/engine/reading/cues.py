"""The cues of data/cues.txt, and the words at which a cue's reach ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from coding_app.common.word_lists import read_rows
from coding_app.engine.reading.facts import Certainty, Subject, Time

FAR = 40  # The reach of a cue that goes on to the end of its clause.


@dataclass(frozen=True)
class Cue:
    """`ahead` and `behind` are the most words that it reaches each way."""

    id: str
    certainty: Certainty
    subject: Subject
    time: Time
    ahead: int
    behind: int

    @cached_property
    def column(self) -> NDArray[np.int8]:
        """What it says, as a column of `Facts`."""
        return np.array([[self.certainty], [self.subject], [self.time]], dtype=np.int8)


def _cue(name: str, says: str, ahead: str, behind: str) -> Cue:
    fact = says.upper()
    if not any(fact in kind.__members__ for kind in (Certainty, Subject, Time)):
        raise ValueError(f"The cue {name} says {says}, which is no certainty, subject or time.")
    return Cue(
        id=name,
        certainty=Certainty.__members__.get(fact, Certainty.AFFIRMED),
        subject=Subject.__members__.get(fact, Subject.PATIENT),
        time=Time.__members__.get(fact, Time.CURRENT),
        ahead=int(ahead),
        behind=int(behind),
    )


def _phrases(listed: str) -> Iterator[tuple[str, ...]]:
    for pattern in filter(None, listed.split(",")):
        choices = [piece.split(";") for piece in re.split(r"[\[\]]", pattern)]
        yield from (tuple("".join(chosen).split()) for chosen in product(*choices))


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_ROWS = read_rows(__package__, "cues.txt")
BY_ID = {row[0]: _cue(*row[:-1]) for row in _ROWS}
BY_PHRASE = {phrase: BY_ID[row[0]] for row in _ROWS for phrase in _phrases(row[-1])}

# Round a relative or another person.
RELATIVES = words(
    """mother father mom dad sister sisters brother brothers sibling siblings parent parents son sons daughter daughters
    aunt aunts uncle uncles grandmother grandfather grandparent grandparents cousin cousins niece nephew relatives
    mum grandma grandpa grandson granddaughter grandchild grandchildren children twin relative nieces nephews"""
)
OTHER_PEOPLE = words(
    """wife husband partner spouse friend friends roommate roommates neighbor neighbour coworker coworkers colleague
    colleagues boyfriend girlfriend fiance fiancee housemate flatmate classmate classmates cellmate caregiver carer
    stepfather stepmother stepson stepdaughter teacher babysitter boss landlord contacts someone"""
)
PEOPLE = RELATIVES | OTHER_PEOPLE
HAS_CONDITION = words(
    """had has have with died diagnosed suffered suffers history passed deceased developed treated : ( suffering
    recovering dying battling undergoing tested carries caught contracted survived hospitalized"""
)
BEFORE_A_RELATIVE_CLAUSE = words(", (")
ONLY_PRESENT = words(
    """reports reported states stated says said noted notes noticed found brought called bedside present who he she him
    accompanied requested agreed declined visited told discussed patient observed witnessed asked concerns questions"""
)
NOT_A_LIST_ITEM = ONLY_PRESENT | words("at will and or , came felt took can did does also then")
BEFORE_A_PERSON = words("his her the a an patient both maternal paternal older younger elder two several my their")
BEFORE_A_COMPANION = words("with by per old from")

# Round a verdict that follows its subject: "MI was later ruled out by troponins".
BEFORE_A_VERDICT = words(
    """is was were are been be being has had have subsequently later ultimately eventually also all both then felt
    thought considered deemed to effectively essentially definitively therefore thus now very most highly seems seemed
    remained came back returned but however initially suspected resolved and : ( ,"""
)
AFTER_A_VERDICT = words("by with on after and at in as given based during due but via from x so , ; ) ( :")
OF_SEVERAL = words("were are all both have")
BEFORE_A_SUBJECT = words("with ( :")

# A cue's reach ends at these.
TURNS = words(
    """but however although though yet except aside apart ; whereas nevertheless which who because since while until
    despite then therefore so besides"""
)
NEW_SUBJECT = words("he she patient pt they we")
NEW_EVENT = words(
    "admitted presents presented presenting comes came now currently developed transferred found underwent positive"
)
VERBS = words(
    """is was are were has had have improved improving resolved treated started continued remained remains showed shows
    revealed reveals developed diagnosed required requiring received complains complained reports reported endorses
    admits positive confirmed controlled stable worsening persists persisted continues began settled responded managed
    recurred flared cleared subsided worsened needed needs requires takes uses explains explained caused seems appears
    appeared demonstrated demonstrates grew"""
)
LINKS = words("secondary due despite given following after during from")
OWN = words("his her their your")
CONTRASTS = words("but however ;")
BACK_TO_THE_PATIENT = CONTRASTS | words("patient pt admitted presents presented whereas while although herself himself")
BEFORE_A_RESULT = words("a of or gram tested test been")
BEFORE_A_HEDGING_WITH = words("consistent compatible")
# "No insulin for diabetes" denies the insulin. After these, "for" leads to what is denied.
BEFORE_A_DENIED_FOR = words(
    """evidence concern concerns concerning suspicion suspicious criteria positive negative neg significant remarkable
    notable need indication indications requirement risk factors history findings signs support worrisome diagnostic
    workup test tests testing or"""
)
# "No worsening of the asthma" denies the worsening.
COURSE_OF_A_DISEASE = words(
    """progression worsening exacerbation exacerbations flare flares flareup up ups complication complications
    deterioration improvement spread extension growth enlargement resolution control
    treatment management decompensation sequelae cause etiology"""
)
BEFORE_THE_DISEASE = words("of in to")

# After a verb of belief: "we do not think that this is gout", "we do not think gout is likely".
IS_OR_HAS = words(
    """is was are were be has had have represents represent represented reflects reflected indicates indicated shows
    showed suggests suggested"""
)
SAID_OF_THE_SUBJECT = words("likely present probable")
PRONOUNS = words("this it that")
STARTS_A_CLAUSE = words("that the his her their")

# Round the word for a vaccine.
VACCINE_NAMES = words(
    """influenza flu pneumococcal pneumonia tetanus diphtheria pertussis acellular whooping hepatitis hep a b measles
    mumps rubella varicella chickenpox zoster herpes shingles polio poliomyelitis rotavirus meningococcal meningitis
    hpv human papillomavirus haemophilus hib rabies typhoid yellow cholera covid 19 rsv tdap mmr virus seasonal and ,"""
)
AFTER_A_VACCINE = words("for against : ( given received administered include included including up to date are were")

# Between a cue and the list beneath it.
BEFORE_A_LIST = words(
    """: , any all of the following these a history hx symptoms conditions problems illnesses diagnoses having ever had
    past prior personal known evidence signs for is was significant notable
    positive remarkable includes"""
)
STARTS_AN_AFFIRMATION = NEW_SUBJECT | words("reports endorses admits positive has complains but does")

# In a list after a cue.
BETWEEN_ITEMS = words(", and")
ENDS_AN_ITEM = TURNS | words(", ;")
ALTERNATIVES = words("or nor")
WITHOUT = words("without w/o")
STARTS_A_STATEMENT = OWN | words("with on a an the this only just likely probable known instead rather")
OBSERVED = words("seen found noted observed detected identified")
ENDS_A_STATEMENT = words("likely probable suspected instead")
