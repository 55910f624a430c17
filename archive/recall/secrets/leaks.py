"""Each distinct secret once, with everything that the archive and Claude Code's files know about it."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from archive.context import Context
from archive.errors import UsageError
from archive.progress import Progress, no_progress
from archive.recall.secrets import archived
from archive.recall.secrets.assigned_names import Names, best_names
from archive.recall.secrets.copied_markers import without_copied_markers
from archive.recall.secrets.origins import Arrival, Way
from archive.recall.secrets.plaintext import Survey, Surveyor, redact_files
from archive.recall.secrets.sightings import Sighting
from archive.redact.rules.families import FAMILIES
from archive.redact.secrets import Confidence, Secret
from archive.snapshots import secret_list
from archive.store.meta import RemovedSecret

_VENDOR_KINDS = frozenset({"private-key", *(family.kind for family in FAMILIES)})


@dataclass(frozen=True)
class Leak:
    """One secret or, if it `is_unidentified`, all those of its kind whose values were never recorded."""

    secret: RemovedSecret
    sightings: Sequence[Sighting]
    is_foreign: bool = False  # only another machine knows its fingerprint

    @property
    def is_unidentified(self) -> bool:
        return not self.secret.fingerprint

    @property
    def confidence(self) -> Confidence:
        if self.secret.confidence:
            return Confidence(self.secret.confidence)
        return Confidence.VENDOR if self.secret.kind in _VENDOR_KINDS else Confidence.CERTAIN

    @property
    def first_seen(self) -> float:
        return min(each.first_seen for each in self.sightings)

    @property
    def arrivals(self) -> list[Arrival]:
        """Each way once, earliest first. What Claude wrote counts only if nothing else explains the secret."""
        timed = sorted(
            ((arrival.time or each.time, arrival) for each in self.sightings for arrival in each.arrivals),
            key=lambda each: each[0],
        )
        distinct = list(dict.fromkeys(arrival._replace(time=None) for _, arrival in timed))
        known = [each for each in distinct if each.way is not Way.UNKNOWN]
        return [each for each in known if each.way is not Way.CLAUDE] or known

    @property
    def names(self) -> Names:
        return best_names(line for each in self.sightings for line in each.names)

    @property
    def sessions(self) -> list[str]:
        ordered = sorted(self.sightings, key=lambda each: each.first_seen)
        return list(dict.fromkeys(each.session for each in ordered if each.session))

    @property
    def live(self) -> list[str]:
        return sorted({path for each in self.sightings for path in each.live})


@dataclass
class Leaks:
    found: list[Leak]
    survey: Survey
    failures: dict[str, Exception]
    unredacted: set[str] = field(default_factory=set)  # sessions whose snapshots still hold a secret that was found
    older_rules: set[str] = field(default_factory=set)  # sessions in which today's rules may find more
    longer: int = 0  # how many of the found secrets only contain the value
    possible: list[Leak] = field(default_factory=list)  # they may be the value, but cannot be compared with it


def survey_everything(
    context: Context, chosen: Collection[str] | None, progress: Progress = no_progress
) -> tuple[Survey, archived.Archived]:
    """What Claude Code's files hold, and what the archive lists beyond that. This needs the private key."""
    surveyor = Surveyor(context, chosen, progress)
    stored = archived.listed_secrets(context, chosen, surveyor.search_conversations(), progress)
    fingerprints = {each.secret.fingerprint for each in stored.sightings} - {""}
    if chosen is None:
        fingerprints |= {secret_list.fingerprint(context.keys, each) for each in context.values}
    return surveyor.search_for_copies(fingerprints), stored


def find_leaks(context: Context, chosen: Collection[str] | None, progress: Progress = no_progress) -> Leaks:
    """Vendors' keys first and guesses last."""
    survey, stored = survey_everything(context, chosen, progress)
    stored.add(archived.still_holding(context, survey))
    found = _group(context, [*_live(survey), *stored.sightings])
    return Leaks(found, survey, survey.failures | stored.failures, stored.unredacted, stored.older_rules)


def find_value(context: Context, chosen: Collection[str] | None, value: str, progress: Progress = no_progress) -> Leaks:
    """The value may be given as it stood in a file, such as `NAME=value`. It is not stored."""
    keys, machine = context.keys, secret_list.machine_of(context.keys)
    recognized = redact_files(context.redactor, {"value.txt": [value.encode()]}, ())
    inside = [secret for file in recognized.files.values() for secret in file.removed]
    if len(inside) > 1:
        raise UsageError(f"That text holds {len(inside):,} secrets.", "Give one at a time on stdin.")
    values = [each.value for each in inside]
    if not (inside and "\n" in value):  # other private keys and other files may have some of the same lines
        values.append(value)
    context.use_values([*context.values, *values])
    # A whole file may have been stored in base64, as in a Kubernetes secret.
    encoded = [b64encode(f"{value}{ending}".encode()).decode() for ending in ("", "\n")]
    fingerprints = {secret_list.fingerprint(keys, each) for each in values + encoded}
    lines = [line for line in map(str.strip, value.split("\n")) if len(line) >= 32]
    spellings = {each: Secret(each, "value", Confidence.CERTAIN, "", 0) for each in values}
    spellings = {line: spellings[values[-1]] for line in lines if not line.startswith("-----")} | spellings
    vendor_kinds = {each.kind for each in inside if each.confidence is Confidence.VENDOR}

    def may_be(secret: RemovedSecret) -> bool:
        if secret.machine == machine:
            return secret.fingerprint in fingerprints or secret.fingerprint in longer
        is_other_vendors = bool(vendor_kinds) and secret.kind in _VENDOR_KINDS - vendor_kinds
        return any(each.endswith(secret.hint) for each in values) and not is_other_vendors

    survey = Surveyor(context, chosen, progress).search_for_value(spellings, fingerprints)
    longer = {each.secret.fingerprint for each in _live(survey)} - fingerprints  # the value is a part of these
    stored = archived.find_value(context, chosen, spellings, may_be, progress)
    sightings = [*_live(survey), *stored.sightings]
    sure = [each for each in sightings if each.secret.fingerprint in fingerprints]
    around = _group(context, [each for each in sightings if each.secret.fingerprint in longer])
    sessions = {each.session for each in sure}
    unsure = [each for each in stored.sightings if each.secret.machine != machine and each.session not in sessions]
    described = [*secret_list.found_now(keys, recognized), *(each.secret for each in sure)]
    found = [Leak(max(described, key=lambda each: (each.confidence, each.kind != "value")), sure)] if sure else []
    failures = survey.failures | stored.failures
    possible = _group(context, unsure)
    return Leaks(found + around, survey, failures, stored.unredacted, longer=len(around), possible=possible)


def _live(survey: Survey) -> Iterable[Sighting]:
    return (each for _, contents in survey.holders for each in contents.sightings)


def _group(context: Context, sightings: Sequence[Sighting]) -> list[Leak]:
    """Fingerprints of different machines cannot be compared, so there a token is known by its kind and its hint."""
    machine, groups = secret_list.machine_of(context.keys), defaultdict(list)
    by_hint: dict[tuple[str, str], RemovedSecret] = {}
    for sighting in sorted(without_copied_markers(sightings), key=lambda each: each.secret.machine != machine):
        secret = sighting.secret
        twin = by_hint.setdefault((secret.kind, secret.hint), secret) if secret.hint else secret
        groups[secret_list.identity(secret if twin.machine == secret.machine else twin)].append(sighting)
    leaks = []
    for found in groups.values():
        surest = max((each.secret for each in found), key=lambda each: (each.confidence, each.hint))
        is_foreign = bool(surest.fingerprint) and found[0].secret.machine != machine
        leaks.append(Leak(replace(surest, lines={}), found, is_foreign))
    return sorted(leaks, key=lambda each: (-each.confidence, each.is_unidentified, -each.first_seen, each.secret.kind))
