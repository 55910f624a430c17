"""Promises 1, 3 and 5: every session is kept, no plaintext reaches our disk, and fuller is never replaced."""

import json
import os
import shutil
import stat
import subprocess

import pytest
from kit import Live, made_up_key, tree

from archive.capture import sessions
from archive.claude.files import reading
from archive.snapshots import redacting

PASSWORD = "Tr0ub4dor" + "&horse-91"


def with_side_files(machine):
    live = machine.session("plan the quokka feeder").say("go on", slug="plan-the-quokka")
    live.side("subagents/agent-a1.jsonl", live.path.read_bytes())
    live.side("subagents/agent-a1.meta.json", '{"toolUseId":"toolu_1"}')
    live.side("tool-results/big.txt", "long output\n" * 1000)
    live.side("file-history/0123456789abcdef@v1", b"\x00\xffbinary")
    live.side("tasks/1.json", '{"subject":"feed"}')
    live.side("tasks/.lock", "")
    live.side("plans/plan-the-quokka.md", "# The plan")
    live.side("plans/plan-the-quokka-agent-a1.md", "# The subagent's plan")
    return live


def test_a_snapshot_holds_every_file_of_its_session_and_no_other(machine):
    with_side_files(machine)
    expected = machine.live_files()
    (machine.claude / "plans/of-another-session.md").write_text("not ours")
    machine.run("sync")
    (snapshot,) = machine.snapshots()
    files = machine.opened(snapshot)
    assert next(iter(files)) == "meta.json"
    assert {path: data for path, data in files.items() if path != "meta.json"} == expected


@pytest.mark.skipif(not (shutil.which("age") and shutil.which("zstd")), reason="needs age and zstd")
def test_stock_programs_restore_by_the_documented_command(machine, request):
    with_side_files(machine)
    expected = machine.live_files()
    machine.run("sync")
    shutil.rmtree(machine.claude)
    machine.claude.mkdir()
    manual = (request.config.rootpath / "docs/format.md").read_text()
    (command,) = [line for line in manual.splitlines() if line.startswith("age -d") and "tar x -k" in line]
    command = command.replace("SNAPSHOT", str(machine.snapshots()[0]))
    subprocess.run(["bash", "-o", "pipefail", "-c", command], env=machine.env, cwd=machine.config, check=True)
    assert tree(machine.claude) == expected


def test_a_snapshot_is_named_for_the_last_activity_in_utc(machine):
    live = Live(machine.claude, "/work/shop").say("hi", timestamp="2025-03-04T23:30:07.500-02:00")
    machine.run("sync", env={"TZ": "Asia/Tokyo"})
    assert str(machine.snapshots()[0].relative_to(machine.archive)).startswith(f"2025/03/05/013007Z-{live.id}-")


def test_live_files_are_never_changed(machine):
    live = with_side_files(machine).say(made_up_key(), days_ago=40)
    before = machine.live_files(), live.path.stat().st_mtime_ns
    machine.run("sync")
    assert (machine.live_files(), live.path.stat().st_mtime_ns) == before


def test_no_word_of_a_session_can_be_read_on_our_disk(machine):
    live = machine.session("plan the quokka feeder", project="/work/wombat").say("go", slug="plan-the-quokka")
    live.side("plans/plan-the-quokka.md", "quokka")
    live.side("tool-results/link", "").unlink()
    os.symlink("/work/wombat", live.path.with_suffix("") / "tool-results/link")
    machine.hook(session=live)
    assert machine.run("search", "quokka").out
    for folder in (machine.archive, machine.state, machine.config):
        for path, data in tree(folder).items():
            assert not any(word in data + path.encode() for word in (b"quokka", b"wombat")), path


def test_all_that_we_write_is_private(machine):
    machine.hook(session=machine.session())
    for folder in (machine.archive, machine.state, machine.config):
        for path in (folder, *folder.rglob("*")):
            assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_what_has_not_changed_is_not_archived_again(machine):
    live = with_side_files(machine)
    machine.run("sync")
    before = machine.snapshots()
    live.path.touch()
    (live.path.with_suffix("") / "tool-results/big.txt").unlink()
    machine.run("sync")
    machine.lose_manifest()
    machine.run("sync")
    assert machine.snapshots() == before


def test_an_edit_that_keeps_size_and_time_is_noticed(machine):
    live = machine.session("aaaa")
    machine.run("sync")
    times = live.path.stat()
    live.path.write_bytes(live.path.read_bytes().replace(b'"aaaa"', b'"bbbb"'))
    os.utime(live.path, ns=(times.st_atime_ns, times.st_mtime_ns))
    machine.run("sync")
    assert len(machine.snapshots()) == 2


def test_a_plan_that_changes_alone_is_archived(machine):
    live = with_side_files(machine)
    machine.run("sync")
    live.side("plans/plan-the-quokka.md", "# A better plan")
    machine.run("sync")
    assert b"A better plan" in machine.stored()


def test_a_session_that_grew_supersedes_its_snapshot_once_the_new_one_is_a_day_old(machine):
    live = machine.session(days_ago=1)
    machine.run("sync")
    live.say("more")
    machine.run("sync")
    old, new = machine.snapshots()
    machine.days_ahead = 1.1
    os.utime(new, (new.stat().st_mtime + 86400,) * 2)
    machine.run("sync")
    assert machine.snapshots() == [old, new]
    machine.days_ahead = 2.2
    machine.run("sync")
    assert machine.snapshots() == [new]


def test_a_superseded_snapshot_stays_if_its_successor_is_damaged(machine):
    live = machine.session(days_ago=1)
    machine.run("sync")
    live.say("more")
    machine.run("sync")
    old, new = machine.snapshots()
    new.write_bytes(new.read_bytes()[:-1])
    live.sweep()
    machine.days_ahead = 2
    machine.run("sync")
    assert old.exists()
    assert "damaged" in machine.run("restore", live.id).err


@pytest.mark.parametrize("shorter", ["blank", "first line", "other", "newlines", "same length"])
@pytest.mark.parametrize("manifest", ["kept", "lost"])
def test_the_fuller_survives_a_transcript_that_was_overwritten(machine, shorter, manifest):
    live = machine.session(days_ago=1).say("third", days_ago=1)
    fuller = live.path.read_bytes()
    machine.run("sync")
    if manifest == "lost":
        machine.lose_manifest()
    contents = {"first line": fuller.partition(b"\n")[0] + b"\n", "newlines": b"\n" * 9999}
    live.path.write_bytes(contents.get(shorter, b""))
    if shorter in ("other", "same length"):
        live.say("x" * len(fuller) if shorter == "same length" else "new start")
    for machine.days_ahead in (0, 2, 4):
        machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    assert live.path.read_bytes() == fuller
    assert shorter != "other" or b"new start" in machine.stored()


def test_swept_side_files_are_carried_into_the_next_snapshot(machine):
    live = with_side_files(machine)
    machine.run("sync")
    expected = machine.live_files()
    for swept in (
        live.path.with_suffix("") / "tool-results",
        machine.claude / "file-history",
        machine.claude / "plans",
    ):
        shutil.rmtree(swept)
    live.say("a month later")
    expected[str(live.path.relative_to(machine.claude))] = live.path.read_bytes()
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    (snapshot,) = machine.snapshots()
    assert {path: data for path, data in machine.opened(snapshot).items() if path != "meta.json"} == expected


@pytest.mark.parametrize("how", ["swept", "overwritten"])
def test_an_echo_stays_hidden_after_the_file_that_gave_it_away_is_gone(machine, how):
    live = machine.session(f"I logged in with {PASSWORD} and it worked")
    source = live.side("tool-results/env.txt", f"DB_PASSWORD={PASSWORD}\n")
    machine.run("sync")
    source.unlink() if how == "swept" else source.write_text("nothing here")
    for turn in ("later", "later still"):
        live.say(turn)
        machine.run("sync")
        assert PASSWORD.encode() not in machine.stored()


def test_file_history_with_a_secret_is_stored_where_rewind_does_not_look(machine):
    live = machine.session()
    live.side("file-history/aa@v1", f"KEY = '{made_up_key()}'\n")
    live.side("file-history/bb@v1", "clean\n")
    machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    assert sorted(os.listdir(machine.claude / "file-history" / live.id)) == ["aa@v1.redacted", "bb@v1"]


def test_a_session_whose_snapshot_vanished_is_captured_again(machine):
    live = machine.session()
    machine.run("sync")
    machine.snapshots()[0].unlink()
    assert "missing" in machine.run("status", status=1).out
    machine.run("sync")
    assert len(machine.snapshots(live)) == 1
    machine.run("status")


def test_one_id_in_two_folders_loses_neither(machine):
    first = machine.session("in the first", project="/work/one")
    machine.session("in the second", project="/work/two", session=first.id)
    for machine.days_ahead in (0, 2, 4):
        machine.run("sync")
    assert len(machine.snapshots()) == 2
    assert b"in the first" in machine.stored() and b"in the second" in machine.stored()
    assert machine.ids() == [first.id]


def test_links_and_pipes_among_side_files_are_named_and_not_followed(machine):
    live = machine.session()
    folder = live.side("tool-results/plain.txt", "plain").parent
    (machine.home / "private").write_text("outside the session")
    os.symlink(machine.home / "private", folder / "link")
    os.symlink(machine.home, folder / "folder-link")
    os.mkfifo(folder / "pipe")
    machine.run("sync")
    assert b"outside the session" not in machine.stored() and b"plain" in machine.stored()
    assert all(f"tool-results/{name}" in machine.log() for name in ("link", "folder-link", "pipe"))


ODD_LINES = {
    "half an emoji": b'{"type":"user","message":{"role":"user","content":"cut \\ud83d"}}\n',
    "NULs": b"\0" * 500 + b"\n",
    "bad UTF-8": b'junk \xff\xfe {"\n',
    "cut inside a character": b'{"type":"user","message":{"content":"caf\xc3',
    "CRLF": b'{"type":"mode"}\r\n',
    "glued": b'{"type":"mode"}{"type":"mode"}\n',
    "line separators": '{"type":"user","message":{"content":"a\u2028b\u0085c"}}\n'.encode(),
    "not objects": b'null\n[1]\n"text"\n',
    "deep": b"[" * 10_000 + b"]" * 10_000 + b"\n",
    "wrong types": b'{"type":7,"message":[],"cwd":{},"timestamp":false,"uuid":1}\n',
    "absurd time": b'{"type":"user","message":{"content":"x"},"timestamp":"9999-12-31T23:59:59Z"}\n',
    "long line": b'{"type":"user","message":{"content":"' + b"word " * 3_000_000 + b'"}}\n',
}


@pytest.mark.parametrize("odd", ODD_LINES)
def test_odd_lines_are_kept_byte_for_byte_and_stop_nothing(machine, odd):
    live = machine.session(f"use {made_up_key()} please").append(ODD_LINES[odd])
    original = live.path.read_bytes()
    machine.run("sync")
    live.sweep()
    machine.run("restore", "--all")
    before, after = original.split(made_up_key().encode())
    restored = live.path.read_bytes()
    assert restored.startswith(before + b"[REDACTED:") and restored.endswith(b"]" + after)
    assert "As you wish" in machine.run("show", live.id).out
    assert machine.run("search", "--json", "as you WISH").json[0]["id"] == live.id
    assert live.id[:8] in machine.run("list").out


def test_a_transcript_with_no_time_or_folder_is_dated_by_its_file(machine):
    live = Live(machine.claude, "/work/shop").append(b'{"type":"mode"}')
    os.utime(live.path, (1_700_000_000,) * 2)
    machine.run("sync")
    (listed,) = machine.run("list", "--json").json
    assert (listed["ended"], listed["project"]) == ("2023-11-14T22:13:20Z", "")


def test_a_renamed_transcript_is_kept_without_its_name(machine):
    live = machine.session()
    live.path.rename(live.path.with_name("my quokka notes.jsonl"))
    machine.run("sync")
    assert len(machine.snapshots()) == 1 and "quokka" not in str(machine.snapshots())


def test_files_too_large_for_memory_take_the_same_path(machine):
    def small_memory():
        reading.IN_MEMORY = 100

    live = with_side_files(machine).say(made_up_key())
    machine.run("sync", before=small_memory)
    assert made_up_key().encode() not in machine.stored() and b"long output" in machine.stored()
    live.say("more")
    machine.run("sync", before=small_memory)
    assert len(machine.run("list", "--json").json[0]["snapshots"]) == 1


def after_scan(action):
    """Have `action` happen once, between the pass that finds secrets and the pass that writes."""

    def arrange():
        reading.IN_MEMORY, scan = 0, redacting.scan

        def scan_then_act(*arguments, **options):
            redacting.scan = scan
            found = scan(*arguments, **options)
            action()
            return found

        redacting.scan = scan_then_act

    return arrange


def test_bytes_that_change_after_the_scan_are_never_stored_unscanned(machine):
    live = machine.session("x" * len(made_up_key()))
    swapped = live.path.read_bytes().replace(b"x" * len(made_up_key()), made_up_key().encode())
    machine.run("sync", before=after_scan(lambda: live.path.write_bytes(swapped)))
    assert b"[REDACTED:" in machine.stored() and made_up_key().encode() not in machine.stored()


def test_a_file_that_grows_while_it_is_read_is_caught_up_later(machine):
    live = machine.session()
    machine.run("sync", before=after_scan(lambda: live.say("meanwhile")))
    assert b"meanwhile" not in machine.stored()
    machine.run("sync")
    assert b"meanwhile" in machine.stored()


def test_an_overdue_session_outlives_a_sweep_that_comes_while_it_is_read(machine):
    live = machine.session("about to be swept", days_ago=31)
    live.side("tool-results/fresh.txt", "goes with its transcript")

    def sweep_at_once():
        start = sessions._Capturer.__init__
        sessions._Capturer.__init__ = lambda *arguments: (live.sweep(), start(*arguments))[1]

    machine.run("sync", before=sweep_at_once)
    assert b"about to be swept" in machine.stored() and b"goes with its transcript" in machine.stored()


def test_a_failure_of_redaction_stops_that_session_alone_and_is_told(machine):
    good, bad = machine.session("fine"), machine.session("poison quokka")

    def fail_on_poison():
        scan = redacting.scan

        def poisoned(context, files, **options):
            if b"poison" in b"".join(next(iter(files.values()))):
                raise ValueError("poison quokka")
            return scan(context, files, **options)

        redacting.scan = poisoned

    assert bad.id in machine.run("sync", status=1, before=fail_on_poison).err
    assert machine.ids() == [good.id]
    assert bad.id in machine.run("status", status=1).out
    assert not any(b"quokka" in data for data in tree(machine.state).values())
    assert bad.id in json.loads(machine.hook("SessionStart"))["systemMessage"]
    assert set(machine.ids()) == {good.id, bad.id}
    assert machine.hook("SessionStart") == ""


@pytest.mark.parametrize("pattern", ["~/clients/acme_x", "~/clients/acme_x/", "~/clients/*_x", "*/acme_x"])
def test_excluded_projects_stay_out(machine, pattern):
    machine.configure(f'exclude = ["{pattern}"]')
    for project in ("acme_x", "acme_x/api"):
        machine.session(project=machine.home / "clients" / project)
    kept = {machine.session(project=machine.home / "clients" / project).id for project in ("acme-x", "acme_xy")}
    machine.run("sync")
    assert set(machine.ids()) == kept
    machine.run("status")


def test_one_archive_serves_two_claude_folders(machine):
    work = {"CLAUDE_CONFIG_DIR": str(machine.home / "work")}
    personal, other = machine.session(), Live(machine.home / "work", "/work/shop").say("at work")
    machine.run("install", env=work)
    machine.run("sync")
    machine.run("sync", env=work)
    assert set(machine.ids()) == {personal.id, other.id} and len(machine.snapshots()) == 2


def test_many_sessions_are_spread_over_processes_and_all_arrive(machine):
    ids = {machine.session(f"number {number}").id for number in range(150)}
    machine.run("sync")
    assert set(machine.ids()) == ids


def test_a_swept_side_file_outlives_a_lost_manifest_and_further_growth(machine):
    live = machine.session()
    side = live.side("tool-results/a.txt", "swept soon")
    machine.run("sync")
    side.unlink()
    machine.lose_manifest()
    machine.run("sync")
    live.say("more")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    assert len(machine.snapshots()) == 1 and b"swept soon" in machine.stored()


def test_a_subagent_that_was_overwritten_keeps_both_of_its_histories(machine):
    live = machine.session()
    for text in ("first history", "second history"):
        live.side("subagents/agent-a1.jsonl", Live(machine.home, f"/{text}").say(text).path.read_bytes())
        machine.run("sync")
    machine.days_ahead = 2
    machine.run("sync")
    assert b"first history" in machine.stored() and b"second history" in machine.stored()


@pytest.mark.parametrize("name", ["tool-results/a.txt", "file-history/aa@v1"])
@pytest.mark.parametrize("left", [b"", b"line one\nli", b"other"])
def test_a_side_file_that_is_cut_short_does_not_replace_the_whole_one(machine, name, left):
    live = machine.session()
    side = live.side(name, "line one\nline two\n")
    machine.run("sync")
    side.write_bytes(left)
    live.say("more")
    for machine.days_ahead in (0, 2):
        machine.run("sync")
    live.sweep()
    machine.run("restore", live.id)
    assert side.read_text() == "line one\nline two\n" and b"more" in live.path.read_bytes()


def test_a_password_that_is_given_away_later_goes_from_a_side_file_that_was_swept_before(machine):
    live = machine.session()
    side = live.side("tool-results/log.txt", f"logged in with {PASSWORD}\n")
    machine.run("sync")
    side.unlink()
    live.say(f"DB_PASSWORD={PASSWORD}")
    machine.run("sync")
    assert b"logged in with [REDACTED:" in machine.stored() and PASSWORD.encode() not in machine.stored()
