"""Whether a search query or a word looks like a secret. Every search asks, so this loads no redaction rule."""

import re
from itertools import pairwise

_TELLING = r"PRIVATE KEY-|://[^\s/:@]+:[^\s/@]{4,}@|\b(?:AKIA|ASIA)[A-Z\d]{16}|\b[a-zA-Z]{2,10}[_.-][\da-f]{32}"
_PASSWORD = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%^&*])[\w!@#$%^&*+=.-]{8,}"


def resembles_secret(query: str, *, was_found: bool) -> bool:
    """What was found as it is, such as a commit's hash, is an id. A secret would have been removed."""
    words = [word.strip("\"'") for word in query.split() if (len(word) >= 8 and not word.isalpha()) or len(word) >= 24]
    if not words and "KEY-" not in query:
        return False
    runs = [run for word in words for run in re.findall(r"[A-Za-z\d]{12,}", word)]
    return (
        any(map(_is_random, runs))
        or bool(re.search(_TELLING, query))
        or any(re.fullmatch(_PASSWORD, word) for word in words)
        or (not was_found and any(len(run) >= 24 and not run.isalpha() for run in runs))
    )


def without_possible_secrets(command: str) -> str:
    """The command with an ellipsis in place of each argument that looks like a secret."""
    return re.sub(r"[^\s\"'=]+", lambda word: "…" if resembles_secret(word[0], was_found=True) else word[0], command)


def _is_random(run: str) -> bool:
    """In a name, a capital letter starts a word, and words are longer than this."""
    classes = ["digit" if each.isdigit() else "upper" if each.isupper() else "lower" for each in run]
    starts = sum(one != other and (one, other) != ("upper", "lower") for one, other in pairwise(classes))
    return (
        {"upper", "lower"} <= set(classes)
        and starts >= len(run) * (0.25 if "digit" in classes else 0.3)
        and len(run) >= 16
    )
