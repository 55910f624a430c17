"""What ranked search knows about English, beyond the stemmer."""

import re

# A question is mostly made of these. They are ignored unless the query has nothing else.
_STOP_WORDS = """
a about after again all also am an and any are aren as at be because been before being both but by can could couldn
d did didn do does doesn doing don each for from had hadn has hasn have haven having he her here hers him his how i if
in into is isn it its just ll m many me much my myself of on or our ours re s she should shouldn so some such t than
that the their them then there these they this those to too us ve very was wasn we were weren what when where whether
which while who whom whose why will with would wouldn you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# The stemmer does not know that "what did I buy" is answered by "I bought".
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, deal dealt, draw drew drawn, drink drank, drive drove driven,
eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes going went gone, grow grew grown,
hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, leave left,
lose lost, make made, man men, mean meant, meet met, mouse mice, override overrode overridden,
overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt, rerun reran, rewind rewound,
rewrite rewrote rewritten, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shoot shot,
show shown, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
stick stuck, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
understand understood, undo undid undone, wake woke, wear wore worn, win won, woman women, write wrote written
"""
OTHER_FORMS = {word: group.split() for group in _IRREGULAR.split(",") for word in group.split()}

_ENDING = re.compile(r"(?:ing|ed)?[esiy]*$")


def uninflected(word: str) -> str:
    """Unlike the stemmer, this keeps "customers" apart from "custom"."""
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word).rstrip("esiy"))


_MONTHS = "january february march april may june july august september october november december"
MONTHS = {name: number for number, name in enumerate(_MONTHS.split(), 1)}
