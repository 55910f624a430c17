"""Two machines share one archive, and whatever they do in whatever order, it agrees with a simple model.

The model is sets of words: each turn and each side file says one that no other does.
"""

import os
import shutil
import tempfile
from collections import defaultdict
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from kit import Live, Machine, tree
from proof.evidence import LONG, SECRET, SNAPSHOTS, contents, key_of, run_on_its_clock, twin, words

IDS = [f"{digit * 8}-0000-4000-8000-000000000000" for digit in "ab"]
LOCK = "CLAUDE_ARCHIVE_IDENTITY_COMMAND"
UNLOCKED = {LOCK: ""}
MINUTE = 1 / 1440

machines, sessions = st.sampled_from([0, 1]), st.sampled_from(IDS)


class TwoMachines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
        first = Machine(self.root / "first")
        first.run("install")
        self.machines = first, twin(first, self.root / "second")
        self.archive, self.copy, self.key = first.archive, self.root / "mirror", key_of(first)
        self.numbers = count()

        self.safe = defaultdict(set)  # by session, the words that the archive must hold
        self.mirrored = defaultdict(set)  # and those that the mirror must
        self.since_prune = {}  # for a session that was ever pruned, the words said since
        self.trash = []  # what each prune took, while that can be undone
        self.pinned, self.forgotten = set(), set()
        self.redacted = self.had_a_loss = False

    def teardown(self):
        shutil.rmtree(self.root)

    def run(self, machine, *arguments, **options):
        self.wait(MINUTE)
        return run_on_its_clock(self.machines[machine], *arguments, **options)

    def wait(self, days):
        for machine in self.machines:
            machine.days_ahead += days

    def live(self, machine, session):
        return Live(self.machines[machine].claude, "/work/shop", session)

    def live_words(self, machine, session):
        return words(*(data for path, data in self.machines[machine].live_files().items() if session in path))

    def stored(self, folder, session=""):
        return contents([each for each in folder.glob(SNAPSHOTS) if session in each.name], self.key)

    def new_word(self, session):
        word = f"word_{next(self.numbers)}"
        self.since_prune.get(session, set()).add(word)
        return word

    def is_archived(self, session):
        return any(session in each.name for each in self.archive.glob(SNAPSHOTS))

    @initialize()
    def begin(self):
        for machine, session in enumerate(IDS):
            self.grow(machine, session, True, True, True)

    @rule(machine=machines, session=sessions, side_file=st.booleans(), secret=st.booleans(), ends=st.booleans())
    def grow(self, machine, session, side_file, secret, ends):
        self.wait(MINUTE)
        live = self.live(machine, session)
        live.say(self.new_word(session) + f" is {SECRET}" * secret, days_ago=-self.machines[machine].days_ahead)
        if side_file:
            word = self.new_word(session)
            live.side(f"tool-results/{word[5:]}.txt", word)
        if ends:
            self.sync(machine)

    @rule(machine=machines, session=sessions, kept=st.sampled_from([0, 1]))
    def blank(self, machine, session, kept):
        if (path := self.live(machine, session).path).exists():
            path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:kept]))

    @rule(machine=machines, session=sessions, whole=st.booleans())
    def sweep(self, machine, session, whole):
        live = self.live(machine, session)
        live.sweep() if whole else shutil.rmtree(live.path.with_suffix(""), ignore_errors=True)

    @rule(machine=machines)
    def sync(self, machine):
        self.run(machine, "sync")
        for session in set(IDS) - self.forgotten:
            live = self.live_words(machine, session)
            turns = words(path.read_bytes()) if (path := self.live(machine, session).path).exists() else set()
            if session not in self.since_prune or turns & self.since_prune[session]:
                self.safe[session] |= live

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
        self.run(machine, "prune", "--undo", status=None)
        self.safe[session] |= taken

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
        self.run(machine, "mirror", self.copy)
        self.machines[machine].configure("")  # or every command would bring it up to date
        for session, safe in self.safe.items():
            self.mirrored[session] |= safe
        assert not any(self.stored(self.copy, session) for session in self.forgotten)
        # What was lost here is never deleted there.
        assert self.had_a_loss or not (self.redacted and SECRET.encode() in b"".join(self.stored(self.copy)))

    @rule(machine=machines)
    def lock_or_unlock_the_key(self, machine):
        env = self.machines[machine].env
        env[LOCK] = "" if env.get(LOCK) else "false"

    @rule(machine=machines)
    def lose_the_manifest(self, machine):
        shutil.rmtree(self.machines[machine].state, ignore_errors=True)

    @rule(which=st.integers(0, 7))
    def lose_a_snapshot(self, which):
        if snapshots := sorted(self.archive.glob(SNAPSHOTS), key=lambda each: each.stat().st_mtime):
            snapshots[which % len(snapshots)].unlink()
            self.had_a_loss = True
            for session in IDS:
                self.safe[session] &= words(*self.stored(self.archive, session))

    @invariant()
    def nothing_acknowledged_is_lost(self):
        for session in IDS:
            assert self.safe[session] <= words(*self.stored(self.archive, session))
            assert self.mirrored[session] <= words(*self.stored(self.copy, session))

    @invariant()
    def what_was_removed_stays_away(self):
        everything = list(self.archive.rglob("*.age"))
        assert not [each for each in everything for session in self.forgotten if session in each.name]
        assert not (self.redacted and SECRET.encode() in b"".join(contents(everything, self.key)))

    @invariant()
    def nothing_is_stored_in_the_clear(self):
        for folder in (self.archive, *(machine.state for machine in self.machines)):
            assert not words(*tree(folder).values())


TestTwoMachines = TwoMachines.TestCase
TestTwoMachines.settings = (
    settings(max_examples=120, stateful_step_count=40)
    if LONG
    else settings(max_examples=8, stateful_step_count=25, phases=[Phase.generate])  # shrinking takes minutes
)
