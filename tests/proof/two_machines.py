"""What Claude Code and chance do to two machines. The tests add what their users do, and what must then hold.

The model is sets of words: each turn, side file and note says one that no other does.
"""

import os
import shutil
import tempfile
from collections import defaultdict
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from kit import Live, Machine, tree
from proof.evidence import LONG, SECRET, SNAPSHOTS, contents, key_of, run_on_its_clock, words

IDS = [f"{digit * 8}-0000-4000-8000-000000000000" for digit in "ab"]
LOCK = "CLAUDE_ARCHIVE_IDENTITY_COMMAND"
UNLOCKED = {LOCK: ""}
MINUTE = 1 / 1440

machines, sessions = st.sampled_from([0, 1]), st.sampled_from(IDS)


MEMORY = "memory-"  # stands for all versions, as a session's id does for its snapshots
SETTINGS = (
    settings(max_examples=120, stateful_step_count=40)
    if LONG
    else settings(max_examples=6, stateful_step_count=25, phases=[Phase.generate])  # shrinking takes minutes
)


class TwoMachines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
        first = Machine(self.root / "first")
        first.run("install")
        self.copy, self.key, self.numbers = self.root / "mirror", key_of(first), count()
        self.machines = first, self.second_machine(first)

        self.safe = defaultdict(set)  # by session, the words that the archive must hold
        self.since_prune = {}  # for a session that was ever pruned, the words said since
        self.forgotten = set()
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
    def lock_or_unlock_the_key(self, machine):
        env = self.machines[machine].env
        env[LOCK] = "" if env.get(LOCK) else "false"

    @rule(machine=machines)
    def lose_the_manifest(self, machine):
        shutil.rmtree(self.machines[machine].state, ignore_errors=True)

    @rule(machine=machines, name=st.sampled_from(["MEMORY.md", "topic.md"]), deletes=st.booleans())
    def remember(self, machine, name, deletes):
        self.wait(MINUTE)
        note = self.machines[machine].note(self.new_word(MEMORY), name, days_ago=-self.machines[machine].days_ahead)
        if deletes:
            note.unlink()
        self.sync(machine)

    @rule(machine=machines)
    def restore_memory(self, machine):
        shutil.rmtree(self.live(machine, IDS[0]).path.with_name("memory"), ignore_errors=True)
        if list(self.machines[machine].archive.glob(f"[0-9]*/*/*/*{MEMORY}*")):
            self.run(machine, "memory", "restore", "--project", "/work/shop", env=UNLOCKED, status=None)
            assert self.live_words(machine, "/memory/") or self.had_a_loss

    @rule(machine=machines)
    def sync(self, machine):
        self.run(machine, "sync")
        self.safe[MEMORY] |= self.live_words(machine, "/memory/")
        for session in set(IDS) - self.forgotten:
            live = self.live_words(machine, session)
            turns = words(path.read_bytes()) if (path := self.live(machine, session).path).exists() else set()
            if session not in self.since_prune or turns & self.since_prune[session]:
                self.safe[session] |= live

    @invariant()
    def nothing_is_stored_in_the_clear(self):
        for folder in (self.copy, *(each for machine in self.machines for each in (machine.archive, machine.state))):
            assert not words(*tree(folder).values())
