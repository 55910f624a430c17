"""`archive redact --live`."""

import json
import os
import re
import shutil
import sys
import threading
import time

import pytest
from kit import tree
from leaky import holding, listed, password, stripe_key, type_into_history
from proof.evidence import SECRET
from terminal import ESCAPE, on_a_terminal

from archive.claude.files import rewriting
from archive.claude.files.live import LiveFile
from archive.claude.files.reading import ChangedError
from archive.errors import ArchiveError

KEY, OTHER = stripe_key(1), stripe_key(2)
DOUBTFUL = f"the password for staging is {password()}"


def clean(machine, *arguments, **more):
    return machine.run("redact", "--live", "--yes", *arguments, **more)


def stats(folder):
    return {path: (path.stat().st_mode, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_it_cleans_sessions_and_prompts_names_the_rest_and_stores_no_second_copy(machine):
    live = machine.session(f"use {KEY} and log in with {password()}", days_ago=5).say("plan", slug="p", days_ago=5)
    live.side("tool-results/out.txt", f"DB_PASSWORD={password()}\n").chmod(0o440)
    live.side("subagents/agent-a.jsonl", live.subagent(KEY))
    live.side("plans/p.md", f"Set {KEY}.")
    backup, untouched = live.side("file-history/a@v1", f"STRIPE={KEY}\n"), live.side("file-history/b@v1", "code")
    bystander = machine.session(f"try {password()}", days_ago=5)
    type_into_history(machine, f"log in with {password()}", live.id)
    type_into_history(machine, "[Pasted text #1]", live.id, paste=f"a\n{KEY}\n")
    named = [
        live.put(path, f"x {KEY}") for path in ("{folder}/memory/MEMORY.md", "debug/a.txt", "shell-snapshots/a.sh")
    ]
    machine.run("sync")
    files, before, snapshots = machine.live_files(), stats(machine.claude), machine.snapshots(live)

    preview = machine.run("redact", "--live")
    assert machine.live_files() == files and "--yes" in preview.err and "/rewind" in preview.out
    result = clean(machine)
    assert all(each.name in told.out for each in (*named, live.path, backup) for told in (preview, result))
    assert holding(machine, KEY, password()) == {str(each.relative_to(machine.claude)) for each in named}
    before[backup.with_name("a@v1.redacted")] = before.pop(backup)
    assert stats(machine.claude) == before and untouched.read_text() == "code"
    assert password().encode() not in machine.stored()

    count = len(machine.snapshots())
    machine.run("sync")
    assert machine.snapshots(live) == snapshots and len(machine.snapshots()) == count
    assert len(machine.snapshots(bystander)) == 1
    assert machine.run("status", "--json").json["plaintext_keys"] == 1  # in memory
    assert "a.sh" in clean(machine).out and [each["kind"] for each in listed(machine)] == ["stripe-key", "password"]


def test_a_session_is_archived_first_unless_it_is_excluded_or_forgotten(machine):
    machine.configure('exclude = ["/work/private"]')
    forgotten, pruned = machine.session(KEY), machine.session(KEY, days_ago=99)
    machine.run("sync")
    machine.run("forget", forgotten.id, "--yes"), machine.run("prune", "--older-than", "90d", "--yes")
    new, _ = machine.session(KEY), machine.session(KEY, project="/work/private")
    clean(machine), machine.run("sync")
    assert not holding(machine, KEY) and machine.ids() == [new.id] and pruned.path.exists()
    assert machine.run("status", "--json").json["plaintext_keys"] == 0


def test_a_session_that_cannot_be_archived_is_left_alone(machine):
    live = machine.session(KEY)

    def break_the_archive():
        def refuse(event, arguments):
            if event == "open" and str(machine.archive) in str(arguments[0]) and arguments[2] & os.O_CREAT:
                raise OSError(28, "No space left on device")

        sys.addaudithook(refuse)

    assert "not safely archived" in clean(machine, status=1, before=break_the_archive).err
    assert KEY.encode() in live.path.read_bytes()


def test_a_running_session_and_its_plan_are_skipped_and_named(machine):
    running, ended = machine.session(KEY).say("plan", slug="p"), machine.session(KEY)
    running.side("plans/p.md", KEY)
    running.put(f"sessions/{os.getpid()}.json", json.dumps({"pid": os.getpid(), "sessionId": running.id}))
    statuses = {each["path"]: each["status"] for each in clean(machine, "--json").json["live"]}
    assert statuses == {
        str(running.path): "running",
        str(machine.claude / "plans/p.md"): "running",
        str(ended.path): "cleaned",
    }
    assert holding(machine, KEY) == {"plans/p.md", str(running.path.relative_to(machine.claude))}


def test_what_reveals_a_password_waits_for_a_running_session_that_repeats_it(machine):
    machine.session(f"DB_PASSWORD={password()}")
    running = machine.session(f"try {password()}")
    mark = running.put(f"sessions/{os.getpid()}.json", json.dumps({"pid": os.getpid(), "sessionId": running.id}))
    assert "Skipped for now" in clean(machine).out
    mark.unlink()
    clean(machine)
    assert not holding(machine, password())


def test_doubtful_findings_stay_unless_asked_for(machine):
    live = machine.session(f"{KEY}\n{DOUBTFUL}")
    assert "--doubtful" in clean(machine).out and holding(machine, password()) and not holding(machine, KEY)
    live.say("more")
    clean(machine, "--doubtful")
    assert not holding(machine, password()) and password().encode() not in machine.stored()
    machine.run("redact", "--doubtful", status=2)


def test_a_password_that_is_certain_in_a_session_is_no_guess_in_its_prompt(machine):
    live = machine.session(DOUBTFUL)
    live.tool("Bash", {"command": f"curl -u admin:{password()} https://staging"}, "ok")
    machine.typed(DOUBTFUL, live.id)
    assert "--doubtful" not in clean(machine).out and not holding(machine, password())


def test_a_password_that_could_be_a_name_stays_in_other_sessions(machine):
    name = "quince_" + "orchard"
    _, other = machine.session(f"DB_PASSWORD={name}"), machine.session(f"connect to the database {name}")
    clean(machine)
    assert name in other.path.read_text() and name.encode() in machine.stored()


def test_selectors_spare_other_sessions_and_their_prompts(machine):
    mine, other = machine.session(KEY), machine.session(OTHER, project="/work/blog")
    type_into_history(machine, KEY, mine.id), type_into_history(machine, OTHER, other.id, "/work/blog")
    forgotten = machine.session(KEY)
    machine.run("sync"), machine.run("forget", forgotten.id, "--yes")
    clean(machine, "--project", "/work/shop")
    assert not holding(machine, KEY) and len(holding(machine, OTHER)) == 2


def test_a_key_that_was_only_in_the_history_is_still_listed_afterwards(machine):
    machine.typed(f"deploy with {KEY}", session := "12345678-0000-4000-8000-000000000000")
    clean(machine), machine.run("sync")
    (found,) = listed(machine)
    assert (found["hint"], found["sessions"], found["live"]) == (KEY[-4:], [session], [])
    assert found["source"] == "typed or pasted into a prompt" and len(machine.snapshots()) == 1


def test_a_linked_transcript_is_cleaned_where_it_lies(machine, tmp_path):
    live = machine.session(KEY)
    live.path.symlink_to(elsewhere := live.path.rename(tmp_path / "elsewhere.jsonl"))
    clean(machine)
    assert live.path.is_symlink() and "[REDACTED:stripe-key]" in elsewhere.read_text()


def test_sources_are_left_alone(machine, tmp_path):
    live = machine.session(KEY)
    shutil.move(machine.claude / "projects", (source := tmp_path / "box") / "projects")
    machine.configure(f'sources = ["{source}"]')
    before = tree(source)
    assert live.path.name in clean(machine).out and tree(source) == before


def test_a_named_value_is_removed_from_live_files_too(machine):
    machine.session(f"it is {SECRET}"), type_into_history(machine, SECRET)
    clean(machine, "--value", "-", stdin=SECRET.encode())
    assert not holding(machine, SECRET) and SECRET.encode() not in machine.stored()


@pytest.fixture
def history(tmp_path):
    (path := tmp_path / "history.jsonl").write_bytes(b"old\n")
    return path, LiveFile(str(path), path.stat())


def test_it_waits_for_the_clients_lock_and_keeps_what_was_appended(history, tmp_path):
    (path, found), lock = history, tmp_path / "history.jsonl.lock"

    def append():
        time.sleep(0.2)
        with path.open("ab") as file:
            file.write(b"typed meanwhile\n")
        lock.rmdir()

    lock.mkdir()
    (client := threading.Thread(target=append)).start()
    rewriting.rewrite(found, [b"new\n"], tmp_path, is_shared=True)
    client.join()
    assert path.read_bytes() == b"new\ntyped meanwhile\n" and not lock.exists()


def test_a_stale_lock_is_taken_over_and_a_held_one_is_named(history, tmp_path, monkeypatch):
    (path, found), lock = history, tmp_path / "history.jsonl.lock"
    monkeypatch.setattr(rewriting, "LOCK_PATIENCE", 0.2)
    lock.mkdir()
    with pytest.raises(ArchiveError, match="has not released"):
        rewriting.rewrite(found, [b"new\n"], tmp_path, is_shared=True)
    os.utime(lock, (0, 0))
    rewriting.rewrite(found, [b"new\n"], tmp_path, is_shared=True)
    assert path.read_bytes() == b"new\n" and not list(tmp_path.glob(".tmp-*"))


def test_a_transcript_that_grew_meanwhile_is_left_alone(history, tmp_path):
    path, found = history
    with path.open("ab") as file:
        file.write(b"resumed\n")
    with pytest.raises(ChangedError):
        rewriting.rewrite(found, [b"new\n"], tmp_path)
    assert path.read_bytes() == b"old\nresumed\n"


def advice(machine, *arguments, **more):
    return re.findall(r"run: archive (redact --live.*)", machine.run("secrets", *arguments, **more).out)


def test_secrets_advises_only_a_command_that_would_clean_something(machine):
    machine.session(KEY), machine.session(DOUBTFUL), machine.note(f"{KEY}, and {DOUBTFUL}")
    assert advice(machine) == ["redact --live", "redact --live --doubtful"]
    clean(machine)
    assert advice(machine) == ["redact --live --doubtful"]
    clean(machine, "--doubtful")
    assert advice(machine) == [] and "Edit those yourself" in machine.run("secrets").out


def test_secrets_advises_naming_a_value_that_no_rule_recognizes(machine):
    machine.session(f"it is {SECRET}")
    assert advice(machine, "--value", "-", stdin=SECRET.encode()) == ["redact --live --value -"]


def test_the_report_and_the_question_fit_a_terminal(machine):
    live = machine.session(f"{KEY} DB_PASSWORD={password()}")
    screen = ESCAPE.sub("", on_a_terminal(machine, "redact", "--live", answers=[("[y/N]", "y\n")])[1])
    assert live.path.name in screen and max(map(len, screen.splitlines())) <= 80
    assert "\n\nPermanently clean 1 file?" in screen
    assert "Removed secrets from 1 file in Claude Code's folder." in screen
