"""Repair restores what it can, and never reports more than it did."""

import errno
import os
import shutil
import sys

from proof.evidence import (
    flip,
    held,
    needs_rclone,
    words,
)


def test_a_snapshot_that_could_not_be_read_for_a_moment_is_not_given_up(machine):
    live = machine.session("word_fuller")
    machine.run("sync")
    (fuller,) = machine.snapshots()
    live.path.write_bytes(b"")
    live.say("a new start")
    machine.run("sync")

    def unreadable():
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]) == str(fuller):
                raise OSError(errno.EIO, "Input/output error")

        sys.addaudithook(refuse)

    machine.run("verify", "--repair", before=unreadable, status=None)
    machine.run("verify")
    assert words(held(machine)) == {"word_fuller"}


def test_repair_does_not_call_a_loss_mended_when_the_live_file_is_emptier(machine):
    live = machine.session().say("third")
    machine.run("sync")
    live.path.write_bytes(live.path.read_bytes().partition(b"\n")[0] + b"\n")
    flip(machine.snapshots()[0])
    assert "Repaired" not in machine.run("verify", "--repair", status=None).out


@needs_rclone
def test_repair_brings_back_lost_marks_with_the_snapshots(machine):
    pinned, unwanted = machine.session(days_ago=100), machine.session()
    machine.run("sync")
    machine.run("pin", pinned.id)
    machine.run("forget", unwanted.id, "--yes")
    machine.run("mirror", machine.home / "mirror")
    pinned.sweep()
    for folder in filter(os.path.isdir, machine.archive.iterdir()):
        shutil.rmtree(folder)
    machine.run("verify", "--repair")
    machine.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    assert machine.ids() == [pinned.id]
