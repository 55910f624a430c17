"""Two machines share one archive, and whatever they do in whatever order, it agrees with a simple model."""

import re
import shutil
from collections import defaultdict

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule
from proof.evidence import SECRET, SNAPSHOTS, contents, needs_rclone, partner, twin, words
from proof.forging import forge_marks, hash_of
from proof.two_machines import IDS, LOCK, MEMORY, SETTINGS, UNLOCKED, TwoMachines, machines, sessions


class SharedFolder(TwoMachines):
    def __init__(self):
        super().__init__()
        self.archive = self.machines[0].archive
        self.mirrored = defaultdict(set)  # by session, the words that the mirror must hold
        self.trash = []  # what each prune took, while that can be undone
        self.pinned = set()
        self.forgetters = set()  # the machines that know the last forget as their own

    def second_machine(self, first):
        return twin(first, self.root / "second")

    def is_archived(self, session):
        return any(session in each.name for each in self.archive.glob(SNAPSHOTS))

    @rule(days=st.sampled_from([1.5, 8]), machine=machines)
    def days_pass(self, days, machine):
        self.wait(days)
        self.trash.clear()
        self.sync(machine)

    @rule(machine=machines, session=sessions, force=st.booleans())
    def restore(self, machine, session, force):
        live, before = self.live(machine, session), self.live_words(machine, session)
        was_live, was_archived = live.path.exists(), self.is_archived(session)
        result = self.run(machine, "restore", session, *["--force"] * force, env=UNLOCKED, status=None)
        after, stored = self.live_words(machine, session), self.stored(self.archive, session)
        assert before <= after | words(*stored), "a restore wrote over what was nowhere else"
        if was_archived and not was_live:
            assert result.status == 0, result.err
            transcripts = [data for data in stored if data.startswith(b'{"parentUuid"')]
            assert len(words(live.path.read_bytes())) == max((len(words(each)) for each in transcripts), default=0)
            assert self.safe[session] - words(*transcripts) <= after, "a side file did not come back"
            assert not (self.redacted and SECRET.encode() in live.path.read_bytes())

    @rule(machine=machines, session=sessions)
    def prune(self, machine, session):
        if not self.is_archived(session):
            return
        self.run(machine, "prune", session, "--max-size", "1b", "--yes")
        if session not in self.pinned:
            assert not self.is_archived(session)
            self.trash.append((session, self.safe.pop(session, set())))
            self.mirrored.pop(session, None)
            self.since_prune[session] = set()

    @precondition(lambda self: self.trash)
    @rule(machine=machines)
    def undo(self, machine):
        session, taken = self.trash.pop()
        earlier = set(self.archive.glob("marks/*.unforgotten.*"))
        self.run(machine, "prune", "--undo", status=None)
        self.safe[session] |= taken
        # It also undoes the other machine's forget of a session that is still live here.
        for mark in set(self.archive.glob("marks/*.unforgotten.*")) - earlier:
            returned = mark.name.partition(".")[0]
            assert machine not in self.forgetters
            assert any(returned in path for path in self.machines[machine].live_files())
            self.forgotten.remove(returned)

    @rule(machine=machines)
    def lose_the_manifest(self, machine):
        super().lose_the_manifest(machine)
        self.forgetters -= {machine}

    @rule(machine=machines, session=sessions, undo=st.booleans())
    def pin(self, machine, session, undo):
        if self.is_archived(session):
            self.run(machine, "pin", session, *["--undo"] * undo)
            self.pinned = self.pinned - {session} if undo else self.pinned | {session}

    @precondition(lambda self: not self.forgotten)
    @rule(machine=machines, session=sessions)
    def forget(self, machine, session):
        if self.is_archived(session):
            self.run(machine, "forget", session, "--yes")
            self.forgotten.add(session)
            self.forgetters = {machine}
            self.safe.pop(session, None), self.mirrored.pop(session, None)
            self.trash = [each for each in self.trash if each[0] != session]

    @precondition(lambda self: not self.redacted)
    @rule()
    def redact(self):
        """On each machine, for a named value stays where it was named. A missing snapshot may be complained of."""
        for machine in (0, 1):
            status = None if self.had_a_loss else 0
            self.run(machine, "redact", "--value", "-", "--yes", stdin=SECRET.encode(), env=UNLOCKED, status=status)
        self.redacted = True
        self.trash.clear()

    @precondition(lambda self: shutil.which("rclone"))
    @rule(machine=machines)
    def mirror(self, machine):
        result = self.run(machine, "mirror", self.copy)
        # A forget that this machine does not know as its own deletes nothing there until its user confirms it.
        for session in [each for each in self.forgotten if self.stored(self.copy, each)]:
            assert re.search(r"Another machine [\w ,]*forgot", result.err)
            self.run(machine, "forget", session, "--yes")
            self.forgetters |= {machine}
        # Without the private key, a replacement from elsewhere cannot be told from a forged one, so both stay.
        if self.machines[machine].env.get(LOCK) and self.mirror_holds_a_redacted_secret():
            self.run(machine, "mirror", self.copy, env=UNLOCKED)
        self.machines[machine].configure("")  # or every command would bring it up to date
        for session, safe in self.safe.items():
            self.mirrored[session] |= safe
        assert not any(self.stored(self.copy, session) for session in self.forgotten)
        # What was lost here is never deleted there.
        assert self.had_a_loss or not self.mirror_holds_a_redacted_secret()

    def mirror_holds_a_redacted_secret(self):
        return self.redacted and SECRET.encode() in b"".join(self.stored(self.copy))

    @rule(which=st.integers(0, 7))
    def lose_a_snapshot(self, which):
        if snapshots := sorted(self.archive.glob(SNAPSHOTS), key=lambda each: each.stat().st_mtime):
            snapshots[which % len(snapshots)].unlink()
            self.had_a_loss = True
            for session in (*IDS, MEMORY):
                self.safe[session] &= words(*self.stored(self.archive, session))

    @invariant()
    def nothing_acknowledged_is_lost(self):
        for session in (*IDS, MEMORY):
            assert self.safe[session] <= words(*self.stored(self.archive, session))
            assert self.mirrored[session] <= words(*self.stored(self.copy, session))

    @invariant()
    def what_was_removed_stays_away(self):
        everything = list(self.archive.rglob("*.age"))
        assert not [each for each in everything for session in self.forgotten if session in each.name]
        assert not (self.redacted and SECRET.encode() in b"".join(contents(everything, self.key)))


class SharedMirror(TwoMachines):
    """Each machine has its own folder, and is offline except when it runs `archive mirror`."""

    def second_machine(self, first):
        first.run("mirror", self.copy)
        second = partner(first, self.copy, "second")
        first.configure(""), second.configure("")
        return second

    def held(self, machine, session):
        return words(*self.stored(self.machines[machine].archive, session))

    def has(self, machine, session):
        return any(session in each.name for each in self.machines[machine].snapshots())

    @rule(machine=machines)
    def exchange(self, machine, env=None):
        self.run(machine, "mirror", self.copy, env=env)
        self.machines[machine].configure("")

    @rule()
    def meet(self):
        for machine in (0, 1, 0, 1):
            self.exchange(machine, UNLOCKED)
        for session in (*IDS, MEMORY):
            assert self.safe[session] <= self.held(0, session) == self.held(1, session)
            assert self.safe[session] <= words(*self.stored(self.copy, session))
        assert not any(self.has(machine, session) for machine in (0, 1) for session in self.forgotten)
        stored = (data for machine in self.machines for data in self.stored(machine.archive))
        assert not (self.redacted and SECRET.encode() in b"".join(stored))

    @rule(days=st.sampled_from([1.5, 8]), machine=machines)
    def days_pass(self, days, machine):
        self.wait(days)
        self.sync(machine)

    @rule(machine=machines, session=sessions)
    def restore(self, machine, session):
        before = self.live_words(machine, session)
        self.run(machine, "restore", session, "--force", env=UNLOCKED, status=None)
        assert before <= self.live_words(machine, session) | self.held(machine, session)

    @rule(machine=machines, session=sessions)
    def prune(self, machine, session):
        """It gives up only what this machine has, whatever the other has added meanwhile."""
        if self.has(machine, session):
            self.safe[session] -= self.held(machine, session)
            self.since_prune[session] = set()
            self.run(machine, "prune", session, "--max-size", "1b", "--yes")

    @precondition(lambda self: not self.forgotten)
    @rule(machine=machines, session=sessions)
    def forget(self, machine, session):
        if self.has(machine, session):
            self.run(machine, "forget", session, "--yes")
            assert not list(self.machines[machine].archive.rglob(f"*{session}*.age"))
            self.forgotten.add(session)
            self.safe.pop(session, None)

    @precondition(lambda self: self.forgotten or self.since_prune)
    @rule(machine=machines)
    def undo(self, machine):
        self.meet()
        self.undo_now(machine)

    def undo_now(self, machine):
        self.run(machine, "prune", "--undo", env=UNLOCKED, status=None)
        for session in IDS:
            if self.has(machine, session):
                self.safe[session] |= self.held(machine, session)
                self.forgotten.discard(session)
        self.meet()

    @rule(machine=machines, verb=st.sampled_from(["forgotten", "pruned"]))
    def forge(self, machine, verb):
        self.meet()
        turn = 1000 * (1 + next(self.numbers))
        for snapshot in self.copy.glob(SNAPSHOTS):
            session = snapshot.name.partition("-")[2].rpartition("-")[0]
            tail = f"{hash_of(snapshot)}.{turn}.999.1" if verb == "pruned" else turn
            forge_marks(self.copy, f"{session}.{verb}.{tail}")
        self.exchange(0), self.exchange(1)
        self.wait(3)
        self.run(0, "sync"), self.run(1, "sync")
        self.undo_now(machine)

    @precondition(lambda self: not self.redacted)
    @rule(machine=machines)
    def redact(self, machine):
        """On one machine only: what the other archives is put through the value when it arrives."""
        status = None if self.had_a_loss else 0
        self.run(machine, "redact", "--value", "-", "--yes", stdin=SECRET.encode(), env=UNLOCKED, status=status)
        self.redacted = True

    @rule(machine=machines, which=st.integers(0, 7))
    def lose_a_mirrored_snapshot(self, machine, which):
        there = {each.name for each in self.copy.glob(SNAPSHOTS)}
        if snapshots := [each for each in self.machines[machine].snapshots() if each.name in there]:
            sorted(snapshots, key=lambda each: each.stat().st_mtime)[which % len(snapshots)].unlink()
            self.had_a_loss = True

    @invariant()
    def nothing_acknowledged_is_lost(self):
        """One machine may already have put in its trash what the other has brought back."""
        folders = [self.copy, *(machine.archive / shelf for machine in self.machines for shelf in ("", "trash"))]
        for session in (*IDS, MEMORY):
            assert self.safe[session] <= words(*(data for each in folders for data in self.stored(each, session)))


TestSharedFolder, TestSharedMirror = SharedFolder.TestCase, needs_rclone(SharedMirror.TestCase)
TestSharedFolder.settings = SETTINGS
TestSharedMirror.settings = settings(SETTINGS, max_examples=SETTINGS.max_examples // 2)


@needs_rclone
@pytest.mark.parametrize("forgetter", [0, 1])
def test_a_forget_in_a_shared_folder_reaches_a_mirror_once_its_machine_confirms_it(forgetter):
    model = SharedFolder()
    model.begin()
    model.mirror(1)
    model.forget(forgetter, IDS[1])
    model.mirror(1)
    assert not model.stored(model.copy, IDS[1]) and model.stored(model.copy, IDS[0])
    model.what_was_removed_stays_away()


@pytest.mark.parametrize(("forgetter", "returns"), [(0, False), (1, True)])
def test_undoing_a_prune_undoes_only_another_machines_forget(forgetter, returns):
    model = SharedFolder()
    model.begin()
    model.forget(forgetter, IDS[0])
    model.prune(0, IDS[1])
    model.undo(0)
    assert model.is_archived(IDS[1]) and model.is_archived(IDS[0]) == returns
    model.what_was_removed_stays_away()


@needs_rclone
@pytest.mark.parametrize("undoes", [False, True])
def test_a_redaction_reaches_the_mirrors_copy_of_what_another_machine_pruned(undoes):
    model = SharedFolder()
    model.begin()
    model.mirror(1)
    model.prune(0, IDS[0])
    model.redact()
    model.mirror(1)
    kept = words(*model.stored(model.copy, IDS[0]))
    assert kept == model.live_words(0, IDS[0]), "a prune that was not accepted took something from the mirror"
    assert "Fetched" not in model.run(1, "mirror", model.copy).out
    if undoes:
        model.run(1, "prune", "--undo")
        assert words(*model.stored(model.archive, IDS[0])) == kept
    model.days_pass(8, 1)
    model.mirror(1)
    assert words(*model.stored(model.copy, IDS[0])) == (kept if undoes else set())


@needs_rclone
@pytest.mark.parametrize("locked", [0, 1])
def test_a_redaction_by_another_machine_reaches_the_mirror_once_the_key_is_unlocked(locked):
    model = SharedFolder()
    model.begin()
    model.mirror(0)
    model.lock_or_unlock_the_key(locked)
    model.redact()  # machine 0 comes first, so it writes the replacements
    model.run(locked, "mirror", model.copy)
    waits = "once the key is unlocked" in model.run(locked, "status", status=None).out
    assert model.mirror_holds_a_redacted_secret() == waits == (locked == 1)
    model.mirror(locked)
    model.what_was_removed_stays_away()


@needs_rclone
def test_what_was_redacted_here_is_not_fetched_again_while_its_replacement_is_in_the_trash():
    model = SharedFolder()
    model.begin()
    model.mirror(0)
    model.redact()
    model.prune(1, IDS[0])
    model.lock_or_unlock_the_key(0)  # or a named value would be removed again at once
    assert "Fetched" not in model.run(0, "mirror", model.copy).out
    model.what_was_removed_stays_away()
    assert not model.mirror_holds_a_redacted_secret()
    assert words(*model.stored(model.copy, IDS[0])) == model.live_words(0, IDS[0])


@needs_rclone
def test_a_redaction_from_elsewhere_reaches_the_older_copies_of_a_session_that_has_grown():
    model = SharedMirror()
    model.begin()
    model.meet()
    model.grow(1, IDS[1], False, True, True)
    model.redact(0)
    model.exchange(0), model.exchange(1)
    assert SECRET.encode() not in b"".join(model.stored(model.machines[1].archive, IDS[1]))
    model.meet()


@needs_rclone
@pytest.mark.parametrize("undoes", [False, True])
def test_a_redaction_from_elsewhere_reaches_a_snapshot_that_was_pruned_meanwhile(undoes):
    model = SharedMirror()
    model.begin()
    model.meet()
    model.prune(0, IDS[0])
    model.redact(1)
    model.exchange(1)
    model.exchange(0, {LOCK: "false" * undoes})
    if undoes:
        model.run(0, "prune", "--undo")
        model.exchange(0)
    for folder in (model.machines[0].archive, model.copy):
        stored = contents(list(folder.rglob(f"*{IDS[0]}*.age")), model.key)  # the trash too
        assert words(*stored) == model.live_words(0, IDS[0]) and SECRET.encode() not in b"".join(stored)
