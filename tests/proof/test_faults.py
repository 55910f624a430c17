"""Promise 4: a kill or an I/O error at any step of any command leaves the old state or the new.

By default each command meets a few faults, spread over its steps. With FUZZ=long it meets every fault at every step.
"""

import os
import shutil
import signal
from pathlib import Path
from random import Random

import pytest
from kit import tree
from proof.evidence import LONG, SNAPSHOTS, WORD, contents, is_whole, key_of, words
from proof.scenes import SCENES
from proof.steps import FAULTS, FULL, KILL, NEED_ROOM, Steps

SAMPLE = 3


class Stage:
    """A scene that can be played again and again from the same beginning."""

    def __init__(self, machine, build):
        self.machine, self.scene = machine, build(machine)
        machine.env |= self.scene.env
        self._beginning = shutil.copytree(machine.home, machine.home.with_name("beginning"))
        self._key = key_of(machine) if (machine.config / "identity.txt").exists() else self.scene.key

    def rewind(self):
        shutil.rmtree(self.machine.home)
        shutil.copytree(self._beginning, self.machine.home)

    def play(self, fault=None, at=None, status=None):
        steps = Steps(fault, at)
        result = self.machine.run(*self.scene.command, stdin=self.scene.stdin, status=status, before=steps.arrange)
        return result, steps.taken()

    def words_in(self, folder):
        """In its snapshots, be they in the trash."""
        snapshots = [*folder.glob(SNAPSHOTS), *folder.glob(f"trash/{SNAPSHOTS}")]
        return words(*contents(snapshots, self._key or key_of(self.machine))) if snapshots else set()

    def held(self):
        machine = self.machine
        archived = self.words_in(machine.archive)
        return {
            "archive": archived,
            "mirror": self.words_in(machine.home / "mirror"),
            "anywhere": archived | words(*machine.live_files().values()),
        }

    def torn(self):
        return {
            each.name
            for each in self.machine.home.rglob("*.age")
            if ".local/state" not in str(each) and not is_whole(each)
        }

    def leftovers(self):
        home = self.machine.home
        patterns = (".tmp-*", "*.partial", "*-journal")
        return [str(path.relative_to(home)) for pattern in patterns for path in home.rglob(pattern)]

    def restored(self):
        """All that the archive gives back to an empty Claude Code folder."""
        empty = self.machine.home / "empty"
        self.machine.run("restore", "--all", env={"CLAUDE_CONFIG_DIR": empty})
        return tree(empty)


@pytest.mark.parametrize("build", SCENES)
def test_a_fault_at_any_step_loses_nothing_and_the_next_run_repairs_the_rest(fresh, build):
    stage = Stage(fresh, build)
    stage.rewind()
    held, torn, live = stage.held(), stage.torn(), fresh.live_files()
    _, steps = stage.play(status=0)
    assert stage.scene.is_done() and not stage.leftovers()
    versions, expected = (live, fresh.live_files()), stage.restored()
    assert words(*expected.values())

    def check(fault, at):
        result, _ = stage.play(fault, at)
        assert result.status in ((-signal.SIGKILL,) if fault == KILL else (0, 1))
        assert result.status != 1 or result.err or result.data, "it failed in silence"
        for place, now in stage.held().items():
            assert held[place] - stage.scene.given_up <= now, f"lost from {place}"
        assert stage.torn() <= torn
        for path, data in fresh.live_files().items():
            if not Path(path).name.startswith(".tmp-"):
                assert data in (each.get(path) for each in versions), f"{path} is neither as it was nor as it will be"
        for folder in (fresh.archive, fresh.state, fresh.config):
            assert not any(map(WORD.search, tree(folder).values()))

        if result.status:  # a command that claims success gets no second chance
            again, _ = stage.play()
            assert again.status == 0 or "The trash is empty" in again.err or "No session matches" in again.err, (
                again.err
            )
        assert stage.scene.is_done()
        assert stage.restored() == expected
        fresh.run("verify")
        assert not stage.leftovers()

    trials = [
        (fault, at) for at, step in enumerate(steps) for fault in FAULTS if fault != FULL or step.verb in NEED_ROOM
    ]
    failures = []
    for fault, at in trials if LONG else Random(build.__name__).sample(trials, SAMPLE):
        stage.rewind()
        try:
            check(fault, at)
        except AssertionError as error:
            failures.append(
                f"{fault} at step {at}, {' '.join(steps[at])}: {error!s:.200}".replace(str(fresh.home), "~")
            )
    assert not failures, "\n".join([f"{len(failures)} of {len(trials)} faults:", *failures])


@pytest.mark.parametrize("build", SCENES)
def test_each_step_is_on_the_disk_before_any_that_relies_on_it(fresh, build):
    """A power cut keeps only what was synced, so the order of the steps shows what one would leave."""
    _, steps = Stage(fresh, build).play(status=0)
    lasting = (str(fresh.archive), str(fresh.config))
    marks = str(fresh.archive / "marks")
    unsynced_files, unsynced_folders, seen = set(), set(), 0
    for verb, path, target in steps:
        is_mark = verb == "create" and os.path.dirname(path) == marks
        is_gone = verb in ("remove", "rename") and path.endswith(".age")
        if is_mark:
            assert unsynced_folders <= {marks, str(fresh.archive)}, f"{path} is marked too early"
        if is_gone:
            assert marks not in unsynced_folders, f"{path} goes before its mark is on the disk"
        if verb in ("commit", "run") or (is_gone and verb == "remove"):
            assert not unsynced_folders, f"{verb} {path} comes too early"
        assert not (verb in ("create", "reopen", "write") and path.endswith(".age")), "written under its own name"

        if verb in ("create", "write"):
            unsynced_files.add(path)
        elif verb == "sync":
            unsynced_files.discard(path)
            unsynced_folders.discard(path)
        if verb == "rename" and (target.startswith(lasting) or target.endswith("settings.json")):
            assert path not in unsynced_files, f"{target} is named before it is synced"
        entry = target if verb == "rename" else path if is_mark or verb == "mkdir" else ""
        if entry.startswith(lasting):
            unsynced_folders.add(os.path.dirname(entry))
            seen += 1
    assert not unsynced_folders
    assert seen or build.__name__ in ("restore", "restore_missing_memory")
