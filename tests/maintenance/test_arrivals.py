"""Nothing that arrives from elsewhere deletes anything at once, by whichever route it comes."""

import json
import os
import re
import shutil

import pytest
from kit import compact
from proof.evidence import LOCKED, SECRET, SyncTool, held, in_trash, needs_rclone, partner, redact, words
from proof.forging import forge_file, forge_marks, forge_snapshot, forge_transcript, hash_of

ROUTES = ["sync tool", pytest.param("mirror", marks=needs_rclone)]
NOWHERE = "0" * 16


class Pair:
    """Two machines. `there` is a folder from which files reach `here` at each `receive`."""

    def __init__(self, here, route):
        self.here, self._route = here, route
        if route == "sync tool":
            self._tool = SyncTool(here)
            self.other, self.there = self._tool.second, self._tool.second.archive
        else:
            here.run("mirror", there := here.home.with_name("remote"))
            self.other, self.there = partner(here, there), there

    def receive(self, env=None):
        if self._route == "sync tool":
            self._tool.carry("marks", "snapshots")
        command = {"sync tool": ["sync"], "mirror": ["mirror"], "repair": ["verify", "--repair"]}[self._route]
        return self.here.run(*command, env=env)


@pytest.fixture
def old(machine):
    """An archived session that is no longer live."""
    live = machine.session(f"word_old {SECRET}", days_ago=100)
    live.side("tool-results/out.txt", "word_side")
    machine.run("sync")
    live.original = machine.live_files()
    live.sweep()
    return live


@pytest.fixture(params=ROUTES)
def pair(request, machine, old):
    return Pair(machine, request.param)


@pytest.fixture
def mirrored(machine, old):
    return Pair(machine, "mirror")


def notice(machine):
    file = machine.state / "notice.json"
    return json.loads(file.read_bytes())["systemMessage"] if file.exists() else ""


def restores_as_it_was(machine, old):
    machine.run("restore", old.id)
    return machine.live_files().items() >= old.original.items()


@pytest.mark.parametrize("pair", [*ROUTES, pytest.param("repair", marks=needs_rclone)], indirect=True)
def test_a_removal_made_long_ago_elsewhere_has_its_whole_week_here(machine, old, pair):
    pair.other.run("prune", "--older-than", "30d", "--yes")
    machine.days_ahead = 30
    pair.receive()
    assert machine.ids() == [] and "pruned 1 session" in notice(machine)
    for machine.days_ahead, left in ((31.1, {"word_old", "word_side"}), (36.5, {"word_old", "word_side"}), (38, set())):
        machine.run("sync")
        assert in_trash(machine) == left
    assert not notice(machine)
    machine.run("status")


def test_a_forget_from_elsewhere_can_be_undone_for_every_machine(machine, old, pair):
    assert machine.run("search", "--json", "word_old").json
    pair.other.run("forget", old.id, "--yes")
    pair.receive()
    assert "archive prune --undo" in machine.run("status").out
    assert "forgotten on another machine" in machine.run("restore", old.id, status=1).err
    for preview in (["--dry-run"], []):
        assert f"1 session that another machine forgot: {old.id}" in machine.run("prune", "--undo", *preview).err
    assert restores_as_it_was(machine, old) and not notice(machine)
    if pair.there != pair.other.archive:
        pair.other.run("sync")
        assert pair.other.ids() == [old.id]
        pair.other.run("forget", old.id, "--yes")
        assert not pair.other.stored() and not list(pair.there.rglob("*.age"))


@needs_rclone
def test_a_forget_from_elsewhere_leaves_nothing_in_the_index_and_can_be_made_final(machine, old, mirrored):
    assert machine.run("search", "--json", "word_old").json
    indexes = list(machine.state.glob("archives/*/index"))
    mirrored.other.run("forget", old.id, "--yes")
    mirrored.receive(env=LOCKED)
    assert indexes and not any(each.exists() for each in indexes)
    machine.run("forget", old.id, "--yes")
    assert not machine.stored() and not notice(machine)


FORGED = {
    "an ancient prune": lambda live, real: [f"{live}.pruned.{real}.1.9.1"],
    "a prune in the far future": lambda live, real: [f"{live}.pruned.{real}.1.{10**30}.{10**30}"],
    "a huge round": lambda live, real: [f"{live}.pruned.{real}.{'9' * 130}.0.0", f"{live}.forgotten.{'9' * 150}"],
    "a pruned successor": lambda live, real: [f"{live}.replaced.{real}.{NOWHERE}", f"{live}.pruned.{NOWHERE}.1.9.1"],
    "an unpin and a prune": lambda live, real: [f"{live}.unpinned.7", f"{live}.pruned.{real}.0.9.1"],
}


@pytest.mark.parametrize("forgery", FORGED)
def test_forged_marks_only_fill_the_trash(machine, old, forgery):
    forge_marks(machine.archive, *FORGED[forgery](old.id, hash_of(machine.snapshots()[0])))
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    assert in_trash(machine) == {"word_old", "word_side"} and "archive prune --undo" in notice(machine)
    machine.run("prune", "--undo")
    machine.days_ahead = 11
    machine.run("sync")
    assert restores_as_it_was(machine, old)


def test_marks_that_name_the_wrong_session_or_nothing_that_exists_do_nothing(machine, old):
    real = hash_of(machine.snapshots()[0])
    junk = forge_file(machine.archive, old.id, b"not age at all")
    names = [f"other.pruned.{real}.1.9.1", f"{old.id}.forgotten.{'9' * 200}", f"{old.id}.replaced.{real}.{real}"]
    forge_marks(machine.archive, *names, *(f"{old.id}.replaced.{real}.{new}" for new in (NOWHERE, hash_of(junk))))
    for machine.days_ahead in (0, 2, 10):
        machine.run("sync")
    junk.unlink()
    assert words(held(machine)) == {"word_old", "word_side"}


def test_a_prune_that_was_undone_gets_a_new_week_if_the_undo_is_deleted(machine, old):
    machine.run("prune", "--older-than", "30d", "--yes")
    machine.run("prune", "--undo")
    machine.days_ahead = 20
    next(machine.archive.glob("marks/*.unpruned.*")).unlink()
    machine.run("sync")
    assert in_trash(machine) == {"word_old", "word_side"} and notice(machine)


def test_a_lost_manifest_starts_the_week_again(machine, old):
    forge_marks(machine.archive, f"{old.id}.forgotten")
    machine.run("sync")
    machine.lose_manifest()
    for machine.days_ahead in (6, 9):
        machine.run("sync")
    machine.run("prune", "--undo")
    assert restores_as_it_was(machine, old)


def test_rewriting_the_trash_keeps_its_week_and_its_undo(machine, old):
    forge_marks(machine.archive, f"{old.id}.pruned.{hash_of(machine.snapshots()[0])}.1.9.1")
    machine.run("sync")
    machine.days_ahead = 5
    redact(machine)
    machine.run("sync")
    assert in_trash(machine) == {"word_old", "word_side"} and SECRET.encode() not in machine.stored()
    machine.days_ahead = 8
    machine.run("sync")
    assert not machine.stored()


def test_the_user_is_told_at_the_next_start_and_then_has_time_to_undo(machine, old):
    forge_marks(machine.archive, f"{old.id}.forgotten")
    machine.days_ahead = -10  # it arrives just before a holiday
    machine.lose_manifest()
    machine.run("sync")
    start = compact({"hook_event_name": "SessionStart", "source": "startup"}) + b"\n"
    assert "forgot 1 session" in machine.hook("SessionStart", payload=start)
    assert in_trash(machine) == {"word_old", "word_side"}
    assert machine.hook("SessionStart", payload=start) == ""


def test_a_start_that_nobody_sees_does_not_count_as_telling(machine, old):
    forge_marks(machine.archive, f"{old.id}.forgotten")
    machine.days_ahead = -1
    machine.lose_manifest()
    machine.run("sync")
    start = compact({"hook_event_name": "SessionStart", "source": "startup"}) + b"\n"
    machine.hook("SessionStart", payload=start, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert "forgot 1 session" in machine.hook("SessionStart", payload=start)


def test_a_signed_replacement_that_holds_everything_deletes_the_old_snapshot_at_once(machine, old, pair):
    redact(pair.other)
    pair.receive(env=LOCKED)
    assert SECRET.encode() in held(machine)
    assert SECRET.encode() not in held(machine, pair.there), "a machine that cannot check must not send it back"
    pair.receive()
    assert SECRET.encode() not in machine.stored() and words(held(machine)) == {"word_old", "word_side"}
    assert not notice(machine)


def test_a_redaction_elsewhere_also_deletes_the_copies_that_were_waiting_for_their_day(machine):
    live, tool = machine.session(SECRET), SyncTool(machine)
    machine.run("sync")
    live.say("more")
    machine.run("sync")
    tool.carry()
    redact(tool.second)
    tool.carry("marks", "snapshots")
    machine.run("sync")
    assert SECRET.encode() not in machine.stored()


def longer(live):
    record = {"type": "user", "message": {"role": "user", "content": "forged"}, "sessionId": live.id}
    return b"".join(compact(record | {"uuid": str(number)}) + b"\n" for number in range(9))


@pytest.mark.parametrize("forgotten", [False, True])
@pytest.mark.parametrize("content", [longer, lambda _: b"[REDACTED:x]\n" * 9], ids=["longer", "only markers"])
def test_a_forged_replacement_is_undone(machine, old, content, forgotten):
    real, forged = hash_of(machine.snapshots()[0]), forge_transcript(machine.archive, old, content(old))
    forge_marks(machine.archive, f"{old.id}.replaced.{real}.{hash_of(forged)}", *[f"{old.id}.forgotten"] * forgotten)
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    assert in_trash(machine) == {"word_old", "word_side"} and notice(machine)
    machine.run("prune", "--undo")
    for machine.days_ahead in (4, 12):
        machine.run("sync")
    assert restores_as_it_was(machine, old)


def test_a_forged_snapshot_of_markers_is_not_merged_over_the_real_one(machine, old):
    (real,) = machine.snapshots()
    forge_transcript(machine.archive, old, b"[REDACTED:x]\n" * 2 + f"{SECRET}\n".encode())
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    assert real.exists() and restores_as_it_was(machine, old)
    old.sweep()
    redact(machine)  # rewriting it must not sign it
    for machine.days_ahead in (4, 6):
        machine.run("sync")
    assert words(held(machine)) == {"word_old", "word_side"}


def test_a_signed_snapshot_does_not_replace_one_that_it_does_not_hold(machine, old):
    other = machine.session()
    machine.run("sync")
    real, unrelated = (hash_of(machine.snapshots(each)[0]) for each in (old, other))
    forge_marks(machine.archive, f"{old.id}.replaced.{real}.{unrelated}")
    machine.run("sync")
    assert in_trash(machine) == {"word_old", "word_side"}


def test_a_key_in_a_large_output_may_be_replaced_by_one_marker(machine):
    live = machine.session()
    live.side("tool-results/out.txt", f"word_before\n{SECRET}\nsecond-{SECRET}\nword_after\n")
    machine.run("sync")
    tool = SyncTool(machine)
    tool.second.configure(f"[rules]\nblock = '{SECRET}\\s+second-{SECRET}'")
    tool.second.run("redact", "--yes")
    tool.carry("marks", "snapshots")
    machine.run("sync")
    assert SECRET.encode() not in machine.stored()


def test_what_arrives_is_put_through_the_values_named_here(machine, old, pair):
    redact(machine)
    pair.other.session(f"word_new {SECRET}")
    pair.other.run("sync")
    pair.receive(env=LOCKED)
    assert "once the key is unlocked" in machine.run("status", env=LOCKED).out
    pair.receive()
    assert SECRET.encode() not in machine.stored() and "word_new" in words(held(machine))
    if pair.there != pair.other.archive:
        assert SECRET.encode() not in held(machine, pair.there)


@needs_rclone
def test_a_repair_does_not_bring_back_a_named_secret(machine, old, mirrored):
    machine.configure("")
    redact(machine)
    machine.snapshots()[0].unlink()
    machine.configure(f'mirror = "{mirrored.there}"')
    machine.run("verify", "--repair", status=None)
    assert "word_old" in words(held(machine))
    assert SECRET.encode() not in machine.stored() + held(machine, mirrored.there)


@pytest.mark.parametrize("setting", ['keep = "90d"', 'max_size = "20kB"'])
def test_the_settings_take_sessions_of_another_machine_only_after_one_confirmation(machine, setting):
    young = [machine.session(days_ago=days) for days in (1, 2, 3)]
    machine.run("sync")
    tool = SyncTool(machine)
    machine.configure(setting)

    def large_old_session():
        live = tool.second.session(os.urandom(30_000).hex(), days_ago=100)
        tool.second.run("sync")
        tool.carry()
        machine.days_ahead += 1.1
        machine.run("sync")
        return live

    theirs = large_old_session()
    assert set(machine.ids()) == {each.id for each in (*young, theirs)}
    assert "another machine" in machine.run("status", status=1).out
    assert "every machine" in machine.run("prune", "--yes").err
    large_old_session()
    assert set(machine.ids()) == {each.id for each in young}
    machine.run("status")


def test_after_a_lost_manifest_the_settings_ask_before_they_prune(machine, old):
    machine.session(), machine.session()
    machine.run("sync")
    machine.lose_manifest()
    machine.configure('keep = "90d"')
    machine.run("sync")
    assert old.id in machine.ids()


def test_rescued_prompts_from_elsewhere_do_not_undo_a_prune(machine, old):
    tool = SyncTool(machine)
    for each in tool.second.snapshots():
        each.unlink()
    tool.second.lose_manifest()
    tool.second.typed("word_typed", old.id, days_ago=100)
    tool.second.run("sync")
    machine.run("prune", "--older-than", "30d", "--yes")
    tool.carry("marks", "snapshots")
    machine.run("sync")
    assert machine.ids() == [] and in_trash(machine) == {"word_old", "word_side", "word_typed"}


def test_a_transcript_from_elsewhere_replaces_rescued_prompts_without_a_warning(machine):
    session = "a" * 8 + "-0000-4000-8000-000000000000"
    machine.typed("word_typed", session)
    machine.run("sync")
    tool = SyncTool(machine)
    tool.second.session("word_real", session=session)
    tool.second.run("sync")
    tool.carry("marks", "snapshots")
    machine.run("sync")
    assert words(machine.stored()) == {"word_real"} and not notice(machine)


@needs_rclone
def test_a_third_party_with_the_remote_costs_no_session_and_plants_no_memory(machine, tmp_path):
    lives = [machine.session(f"word_{number}", days_ago=number) for number in range(4)]
    note = machine.note("word_note")
    machine.run("sync")
    machine.run("mirror", remote := tmp_path / "remote")
    other, original = partner(machine, remote), machine.live_files()
    pruned, forgotten, replaced, hidden = ((each.id, hash_of(machine.snapshots(each)[0])) for each in lives)
    (version,) = remote.rglob("*memory-*.age")
    series = re.search(r"memory-[0-9a-f]+", version.name)[0]
    planted = {str(note.relative_to(machine.claude)): b"word_planted", "CLAUDE.md": b"word_planted"}
    first, second = ({path: data} for path, data in planted.items())
    same_id = forge_snapshot(remote, f"{series}-1", first, kind="memory")
    forge_snapshot(remote, f"{series}-2", first, kind="memory", format=1)
    forge_snapshot(remote, f"memory-{'f' * 12}-1", second, kind="memory")
    forge_marks(
        remote,
        "{}.pruned.{}.999.999.1".format(*pruned),
        f"{forgotten[0]}.forgotten",
        "{}.replaced.{}.{}".format(*replaced, hash_of(forge_transcript(remote, lives[2], longer(lives[2])))),
        "{}.replaced.{}.{}".format(*hidden, NOWHERE),
        f"{hidden[0]}.pruned.{NOWHERE}.1.999.1",
        f"{series}-1.replaced.{hash_of(version)}.{hash_of(same_id)}",
        f"{series}-before{10**15}.forgotten",
    )
    shutil.rmtree(machine.claude / "projects")
    for each in (machine, other):
        each.hook("SessionStart")
        assert "archive prune --undo" in each.hook("SessionStart")
        each.days_ahead = 6
        each.run("sync")
    assert words(held(machine, remote)) >= words(*original.values())

    machine.run("prune", "--undo")
    for each in (other, machine, partner(machine, remote, "new")):
        each.run("sync")
        each.days_ahead = 15
        each.run("sync")
        each.run("restore", "--all", status=None)
        assert each.live_files().items() >= original.items()
        assert "word_planted" not in words(*each.live_files().values())


def test_redact_and_forget_reach_what_another_machine_forgot(machine, old):
    forge_marks(machine.archive, f"{old.id}.forgotten")
    machine.run("sync")
    assert "Everything is safe" not in machine.run("status").out
    redact(machine)
    assert in_trash(machine) == {"word_old", "word_side"} and SECRET.encode() not in machine.stored()
    machine.run("forget", "--project", old.project, "--yes")
    assert not machine.stored()


def test_a_forget_of_a_live_session_with_no_snapshot_is_reported_and_can_be_undone(machine, pair):
    live = machine.session("word_new")
    forge_marks(pair.there, f"{live.id}.forgotten")
    pair.receive()
    assert live.id not in machine.ids() and "prune --undo" in notice(machine)
    assert "Everything is safe" not in machine.run("status").out
    machine.run("prune", "--undo")
    assert live.id in machine.ids() and "Everything is safe" in machine.run("status").out


def test_a_lost_manifest_does_not_make_our_own_forget_look_like_another_machines(machine):
    machine.run("forget", machine.session().id, "--yes")
    machine.lose_manifest()
    machine.run("sync")
    assert "Everything is safe" in machine.run("status").out
    machine.run("prune", "--undo", status=1)


def test_a_forget_that_is_undone_elsewhere_is_reported_for_a_week(machine, pair):
    live = machine.session()
    machine.run("forget", live.id, "--yes")
    forge_marks(pair.there, f"{live.id}.unforgotten.9")
    pair.receive()
    machine.hook()
    assert f"archive forget {live.id}" in notice(machine)
    assert f"archive forget {live.id}" in machine.run("status").out
    machine.days_ahead = 8
    assert live.id not in machine.run("status").out
    machine.days_ahead = 0
    machine.run("forget", live.id, "--yes")
    assert not notice(machine) and live.id not in machine.ids()


def test_a_longer_branch_that_is_not_signed_is_restored_only_on_request(machine, old, pair):
    said = ({"type": "user", "uuid": f"u{n}", "message": {"content": "word_forged"}} for n in range(9))
    forged = forge_transcript(pair.there, old, b"".join(compact(each) + b"\n" for each in said))
    pair.receive()
    assert restores_as_it_was(machine, old)
    chosen, other = machine.run("restore", old.id).err.split("For the one")
    assert "not signed" in other and "not signed" not in chosen
    machine.run("restore", old.id, "--snapshot", hash_of(forged), "--force")
    assert b"word_forged" in old.path.read_bytes()
