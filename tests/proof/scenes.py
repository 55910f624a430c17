"""For each command that writes, a machine on which it has much to do."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field

import pyrage
import pytest
from kit import Live, Machine
from leaky import holding, listed, password, stripe_key, type_into_history
from proof.evidence import SECRET, flip, key_of, needs_rclone, partner
from proof.forging import forge_marks, forge_transcript, hash_of

PASSPHRASE = {"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"}
SCENES = []


@dataclass
class Scene:
    command: tuple
    stdin: bytes = b""
    env: dict = field(default_factory=dict)
    key: str = ""  # if the machine does not have it yet
    given_up: set = field(default_factory=set)  # the words that the command is meant to remove
    is_done: Callable[[], bool] = lambda: True  # beyond what a restore shows


def scene(build, *marks):
    SCENES.append(pytest.param(build, id=build.__name__, marks=marks))


def scene_with_rclone(build):
    scene(build, needs_rclone)


def _session(machine, name, days_ago=0):
    live = machine.session(f"word_{name}", days_ago=days_ago)
    live.side("tool-results/out.txt", f"a long output that ends in word_{name}_side")
    return live


def _installed(machine, *names):
    lives = [_session(machine, name, days_ago=100 if name.startswith("old") else 3) for name in names]
    machine.run("install")
    return lives


def _split(machine, live, name):
    """Two snapshots, of which one supersedes the other."""
    live.say(f"word_{name}", days_ago=99)
    machine.run("sync")


@scene
def install(machine):
    _session(machine, "one")
    (machine.claude / "settings.json").write_text('{"model": "theirs"}')
    return Scene(("install",), is_done=lambda: bool(machine.hook_command()) and _has_their_settings(machine))


def _has_their_settings(machine):
    return '"model": "theirs"' in (machine.claude / "settings.json").read_text()


@scene
def adopt(machine):
    _installed(machine, "one")[0].sweep()
    key = key_of(machine)
    (machine.home / "key.txt").write_text(key)
    shutil.rmtree(machine.config)
    machine.lose_manifest()
    _session(machine, "two")
    return Scene(("install", "--identity", "key.txt"), key=key)


@scene
def sync_with_growth(machine):
    grown, _ = _installed(machine, "one", "two")
    grown.say("word_more")
    _session(machine, "three")
    return Scene(("sync",))


@scene
def sync_with_a_merge(machine):
    (live,) = _installed(machine, "one")
    shutil.rmtree(live.path.with_suffix(""))
    live.say("word_more")
    return Scene(("sync",))


@scene
def sync_with_housekeeping(machine):
    trashed, due, grown = _installed(machine, "old_trashed", "old_due", "grown")
    machine.run("prune", trashed.id, "--older-than", "1d", "--yes")
    grown.say("word_more")
    machine.run("sync")
    for live in (trashed, due, grown):
        live.sweep()
    machine.configure('keep = "90d"')
    machine.days_ahead = 8
    return Scene(
        ("sync",),
        given_up={"word_old_trashed", "word_old_trashed_side"},
        is_done=lambda: len(machine.snapshots()) == len(list(machine.archive.glob("trash/**/*.age"))) == 1,
    )


@scene
def restore(machine):
    swept, cut = _installed(machine, "swept", "cut")
    swept.sweep()
    cut.path.write_bytes(cut.path.read_bytes().partition(b"\n")[0] + b"\n")
    expected = {path: data for each in machine.snapshots() for path, data in machine.opened(each).items()}
    del expected["meta.json"]
    return Scene(("restore", "--all"), is_done=lambda: machine.live_files().items() >= expected.items())


@scene
def restore_by_force(machine):
    (live,) = _installed(machine, "one")
    live.path.write_bytes(b"")
    live.say("word_never_archived")
    return Scene(("restore", live.id, "--force"), is_done=lambda: b'"word_one"' in live.path.read_bytes())


@scene
def import_a_bundle(machine):
    (live,) = _installed(machine, "one")
    other = Machine(machine.home.with_name("other"))
    shutil.copytree(machine.claude / "projects", other.claude / "projects")
    with (other.claude / live.path.relative_to(machine.claude)).open("ab") as file:
        file.write(b'{"type":"summary","summary":"word_elsewhere"}\n')
    live.sweep()
    _installed(other, "two")
    recipient = machine.run("key", "show").out.strip()
    other.run("export", "--all", "--format", "bundle", "--recipient", recipient, "-o", machine.home / "bundle")
    return Scene(("import", "bundle"))


def _ready_to_prune(machine):
    first, second, _ = _installed(machine, "old_one", "old_two", "young")
    _split(machine, first, "more")
    second.sweep()
    return "prune", "--older-than", "30d", "--yes"


@scene
def prune(machine):
    return Scene(_ready_to_prune(machine))


@scene
def undo_a_prune(machine):
    machine.run(*_ready_to_prune(machine))
    return Scene(("prune", "--undo"))


@scene
def pin(machine):
    _installed(machine, "old_one", "old_two")
    return Scene(
        ("pin", "--all"), is_done=lambda: not machine.run("prune", "--older-than", "1d", "--json", "--dry-run").json
    )


@scene
def forget(machine):
    live, _ = _installed(machine, "old_one", "two")
    machine.run("prune", "--older-than", "30d", "--yes")
    _split(machine, live, "more")
    return Scene(
        ("forget", live.id, "--yes"),
        given_up={"word_old_one", "word_old_one_side", "word_more"},
        is_done=lambda: not list(machine.archive.rglob(f"*{live.id}*.age")),
    )


@scene
def redact(machine):
    trashed, grown = _installed(machine, "old_trashed", "grown")
    trashed.say(f"it is {SECRET}", days_ago=99)
    for turn in ("first", "second"):
        grown.say(f"word_{turn} is {SECRET}")
        machine.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    return Scene(
        ("redact", "--value", "-", "--yes"),
        stdin=SECRET.encode(),
        given_up={"word_old_trashed", "word_old_trashed_side"},
        is_done=lambda: SECRET.encode() not in machine.stored(),
    )


@scene
def redact_live_files(machine):
    """Only a side file reveals the password, which the transcript and the history repeat."""
    archived, new = _installed(machine, "one")[0], _session(machine, "two")
    archived.say(f"log in with {password()}")
    archived.side("file-history/a@v1", f"word_backup\nDB_PASSWORD={password()}\n")
    machine.run("sync")
    new.say(f"word_key is {stripe_key()}")
    type_into_history(machine, f"word_typed {password()}", archived.id, paste=f"word_pasted {stripe_key()}")
    return Scene(
        ("redact", "--live", "--yes"),
        is_done=lambda: not holding(machine, password(), stripe_key()) and len(listed(machine)) == 2,
    )


@scene
def repair_from_live_files(machine):
    damaged, missing = _installed(machine, "damaged", "missing")
    flip(machine.snapshots(damaged)[0])
    machine.snapshots(missing)[0].unlink()
    return Scene(("verify", "--repair"))


@scene_with_rclone
def repair_from_the_mirror(machine):
    damaged, missing = _installed(machine, "damaged", "missing")
    machine.run("mirror", machine.home / "mirror")
    damaged.sweep(), missing.sweep()
    flip(machine.snapshots(damaged)[0])
    machine.snapshots(missing)[0].unlink()
    return Scene(("verify", "--repair"))


@scene
def add_a_key(machine):
    for live in _installed(machine, "one", "two"):
        live.sweep()
    spare = pyrage.x25519.Identity.generate()
    return Scene(
        ("key", "add", spare.to_public(), "--reencrypt"),
        is_done=lambda: all(pyrage.decrypt(each.read_bytes(), [spare]) for each in machine.snapshots()),
    )


@scene
def set_a_passphrase(machine):
    _installed(machine, "one")[0].sweep()
    key = key_of(machine).encode()
    return Scene(
        ("key", "passphrase"),
        env=PASSPHRASE,
        is_done=lambda: not any(key in file.read_bytes() for file in machine.config.iterdir()),
    )


@scene_with_rclone
def mirror(machine):
    grown, unwanted = _installed(machine, "grown", "unwanted")
    copy = machine.home / "mirror"
    machine.run("mirror", copy)
    machine.configure("")
    grown.say("word_more")
    machine.run("sync")
    machine.run("forget", unwanted.id, "--yes")
    machine.days_ahead = 2
    machine.run("sync")
    (newest,) = machine.snapshots()
    return Scene(
        ("mirror", copy),
        given_up={"word_unwanted", "word_unwanted_side"},
        is_done=lambda: [each.name for each in copy.rglob("*.age")] == [newest.name],
    )


@scene
def sync_with_memory_and_lost_prompts(machine):
    machine.note("word_first_note")
    machine.typed("word_typed", "arrives")
    _installed(machine, "one")
    machine.note("word_second_note")
    machine.typed("word_lost", "lost")
    machine.session("word_typed", session="arrives")
    return Scene(("sync",), is_done=lambda: b"word_lost" in machine.stored() and len(machine.versions()) == 2)


@scene
def restore_missing_memory(machine):
    notes = machine.note("word_index"), machine.note("word_topic", "topics/a.md")
    _installed(machine, "one")
    shutil.rmtree(notes[0].parent)
    return Scene(("restore", "--all"), is_done=lambda: all(each.exists() for each in notes))


@scene
def restore_memory_by_force(machine):
    index = machine.note("word_archived", days_ago=3)
    _installed(machine, "one")
    machine.note("word_never_archived")
    return Scene(("memory", "restore", "--at", "2d", "--force"), is_done=lambda: index.read_text() == "word_archived")


@scene
def forget_a_project_with_memory(machine):
    machine.note("word_unwanted", project="/work/acme")
    _installed(machine, "one")
    machine.note("word_unarchived", "more.md", project="/work/acme")
    machine.typed("word_typed", "lost", project="/work/acme")

    def is_done():
        machine.run("sync")
        return not any(word in machine.stored() for word in (b"word_un", b"word_typed"))

    return Scene(("forget", "--project", "/work/acme", "--yes"), given_up={"word_unwanted"}, is_done=is_done)


@scene_with_rclone
def fetch_from_the_mirror(machine):
    """Another machine has added to one session, forgotten another, and archived a secret that is named here."""
    grown, unwanted = _installed(machine, "grown", "unwanted")
    machine.run("redact", "--value", "-", "--yes", stdin=SECRET.encode())
    machine.run("mirror", machine.home / "mirror")
    other = partner(machine, machine.home / "mirror")
    other.run("restore", grown.id)
    Live(other.claude, grown.project, grown.id).say("word_more")
    other.session(f"word_theirs {SECRET}")
    other.run("sync")
    other.run("forget", unwanted.id, "--yes")

    def is_done():
        return b"word_theirs" in machine.stored() and SECRET.encode() not in machine.stored()

    return Scene(("mirror",), is_done=lambda: is_done() and not machine.snapshots(unwanted))


@scene_with_rclone
def install_from_a_mirror(machine):
    _installed(machine, "one")[0].sweep()
    machine.run("mirror", machine.home / "mirror")
    (machine.home / "key.txt").write_text(key := key_of(machine))
    for folder in (machine.config, machine.state, machine.archive):
        shutil.rmtree(folder)
    _session(machine, "two")
    return Scene(("install", "--from", "mirror", "--identity", "key.txt"), key=key)


def _removed_elsewhere(machine):
    pruned, forgotten, replaced, _ = _installed(machine, "pruned", "forgotten", "replaced", "kept")
    old = [hash_of(machine.snapshots(each)[0]) for each in (pruned, replaced)]
    new = hash_of(forge_transcript(machine.archive, replaced, b'{"type":"summary"}\n'))
    forge_marks(machine.archive, f"{pruned.id}.pruned.{old[0]}.1.9.1", f"{forgotten.id}.forgotten")
    forge_marks(machine.archive, f"{replaced.id}.replaced.{old[1]}.{new}")
    for live in (pruned, forgotten, replaced):
        live.sweep()


@scene
def sync_with_removals_from_elsewhere(machine):
    _removed_elsewhere(machine)
    return Scene(("sync",), is_done=lambda: len(list(machine.archive.glob("trash/**/*.age"))) == 3)


@scene
def undo_removals_from_elsewhere(machine):
    _removed_elsewhere(machine)
    machine.run("sync")
    return Scene(("prune", "--undo"), is_done=lambda: len(machine.snapshots()) == 5)


@scene
def accept_removals_after_a_week(machine):
    _removed_elsewhere(machine)
    machine.run("sync")
    machine.days_ahead = 8
    _session(machine, "new")
    return Scene(
        ("sync",),
        given_up={f"word_{name}{part}" for name in ("pruned", "forgotten", "replaced") for part in ("", "_side")},
        is_done=lambda: len(list(machine.archive.rglob("*.age"))) == 3,
    )
