"""`archive secrets`."""

import json
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from urllib.parse import quote

import pytest
from kit import PROGRAM, Live, Machine, made_up_key, tree
from leaky import listed, password, random_text, stripe_key, type_into_history
from proof.evidence import LOCKED, SECRET, needs_rclone, partner

KEY, OTHER = stripe_key(1), stripe_key(2)
PHRASE = {"CLAUDE_ARCHIVE_PASSPHRASE": "correct horse"}


def reads(live, text, path="/work/shop/.env", **more):
    return live.tool("Read", {"file_path": path}, f"     1\t{text}\n", **more)


def where(machine, value, *arguments, **more):
    return machine.run("secrets", "--value", "-", *arguments, stdin=value.encode(), **more)


def test_each_secret_is_listed_once_with_its_sources_sessions_and_files(machine):
    typed = machine.session(f"use {KEY} and {OTHER}", days_ago=9)
    typed_at = json.loads(typed.path.read_bytes().split(b"\n")[0])["timestamp"][:19] + "Z"
    read = reads(reads(machine.session(), f"STRIPE={KEY}\nDB_PASSWORD={password()}"), KEY, "/work/shop/.env.local")
    read.reply(f"So the key is {KEY}.")
    log = read.put("debug/{id}.txt", f"sent {KEY}")
    read.put("debug/unrelated.txt", stripe_key(3))
    machine.run("sync")
    typed.sweep()
    found = {each["hint"]: each for each in listed(machine)}
    assert list(found)[-1] is None and set(found) == {KEY[-4:], OTHER[-4:], None}
    assert found[KEY[-4:]] == {
        "kind": "stripe-key",
        "hint": KEY[-4:],
        "first_seen": typed_at,
        "source": "typed or pasted into a prompt; read from /work/shop/.env; read from /work/shop/.env.local",
        "sessions": [typed.id, read.id],
        "live": [str(log), str(read.path)],
    }
    assert found[OTHER[-4:]]["live"] == [] and found[None]["kind"] == "password"
    assert [each["sessions"] for each in listed(machine, typed.id)] == [[typed.id]] * 2
    assert listed(machine, "--project", "/elsewhere") == []

    shown = machine.run("secrets").out
    assert f"{typed.id[:8]} (not live on this machine)" in shown
    assert json.loads(shown[shown.index("\n{") :]) == {"cleanupPeriodDays": 7}
    stored = b"".join([shown.encode(), machine.stored(), *tree(machine.state).values()])
    assert not any(part.encode() in stored for part in (KEY[-8:], KEY[8:16], password()[-5:], password()[:5]))
    assert "2 × stripe-key, 1 × password" in machine.run("redact").out


def test_a_shorter_cleanup_is_not_suggested_while_a_project_is_excluded(machine):
    machine.configure('exclude = ["/work/shop"]')
    live = reads(machine.session(), KEY)
    machine.run("sync")
    shown = machine.run("secrets").out
    assert live.path.name in shown and '"cleanupPeriodDays"' not in shown and "`exclude`" in shown


def test_a_secret_that_is_only_in_the_history_a_paste_or_memory_counts(machine):
    live = machine.session()
    type_into_history(machine, f"!export STRIPE={KEY}", live.id)
    paste = type_into_history(machine, "see [Pasted text #1]", live.id, paste=f"a\n{OTHER}\n")
    note = live.put("{folder}/memory/MEMORY.md", f"The key is {made_up_key()}")
    assert "3 known keys" in machine.run("install").out
    assert "3 known keys" in machine.run("status").out
    found = {each["hint"]: (each["sessions"], each["live"]) for each in listed(machine)}
    assert found == {
        KEY[-4:]: ([live.id], [str(machine.claude / "history.jsonl")]),
        OTHER[-4:]: ([live.id], [str(paste)]),
        made_up_key()[-4:]: ([], [str(note)]),
    }
    note.unlink()
    (remembered,) = (each for each in listed(machine) if each["hint"] == made_up_key()[-4:])
    assert "memory" in remembered["source"] and remembered["live"] == []


def test_status_counts_distinct_keys_without_the_private_key(machine):
    assert "plaintext" not in machine.run("status").out
    sessions = machine.session(KEY), machine.session(f"{KEY} DB_PASSWORD={password()}")
    machine.run("key", "passphrase", env=PHRASE)
    machine.run("sync")
    assert "1 known key is in plaintext" in machine.run("status").out
    type_into_history(machine, OTHER)
    assert machine.run("status", "--json").json["plaintext_keys"] == 2
    for each in sessions:
        each.sweep()
    assert machine.run("status", "--json").json["plaintext_keys"] == 1


def test_status_and_search_load_no_rule_when_nothing_has_changed(machine):
    machine.session(f"quokka {KEY}"), type_into_history(machine, OTHER)
    machine.hook()
    for arguments in (["status"], ["search", "quokka"]):
        command = [sys.executable, "-X", "importtime", PROGRAM, *arguments]
        done = subprocess.run(command, env=machine.env, capture_output=True, text=True)
        assert "archive.context" in done.stderr and "archive.redact.redactor" not in done.stderr
    assert "2 known keys" in machine.run("status").out


def restore_and_grow(machine, live):
    live.sweep()
    machine.run("restore", live.id, env=PHRASE)
    for word in ("more", "still more"):
        live.say(word)
        machine.run("sync")


def clean_and_grow(machine, live):
    machine.run("redact", "--live", "--yes", env=PHRASE)
    live.say("more")
    machine.run("sync")


def lose_the_manifest(machine, live):
    restore_and_grow(machine, live)
    machine.lose_manifest()
    live.say("even more")
    machine.run("sync")
    machine.run("sync", env=PHRASE)


def lose_the_side_file(machine, live):
    shutil.rmtree(live.path.with_suffix(""))
    live.say("more")
    machine.run("sync", env=PHRASE)


def redact_again(machine, live):
    machine.configure("[rules]\nanimal = 'quok+a'")
    live.sweep()
    machine.run("redact", "--yes", env=PHRASE)


def encrypt_again(machine, live):
    machine.run("key", "reencrypt", env=PHRASE)


def prune(machine, live):
    machine.run("prune", "--older-than", "1d", "--yes", env=PHRASE)


@pytest.mark.parametrize(
    "event",
    [restore_and_grow, clean_and_grow, lose_the_manifest, lose_the_side_file, redact_again, encrypt_again, prune],
)
def test_the_list_survives_every_rewrite_while_the_key_is_locked(machine, event):
    machine.run("key", "passphrase", env=PHRASE)
    live = reads(machine.session("quokka", days_ago=3), KEY, days_ago=3)
    live.tool("Bash", {"command": "env"}, "Output saved to: /x/tool-results/big.txt", days_ago=3)
    live.side("tool-results/big.txt", f"HOME=/x\nSTRIPE={OTHER}\n")
    machine.run("sync")
    event(machine, live)
    live.sweep()
    found = {each["hint"]: each["source"] for each in listed(machine, env=PHRASE) if each["hint"]}
    assert found == {KEY[-4:]: "read from /work/shop/.env", OTHER[-4:]: "printed by the command: env"}


def test_a_bundle_carries_no_fingerprint_or_hint_and_its_reader_cannot_tell(machine, tmp_path):
    live, other = reads(machine.session(), KEY), Machine(tmp_path / "other")
    machine.run("sync"), other.run("install")
    recipient = other.run("key", "show").out.strip()
    machine.run("export", live.id, "--format", "bundle", "--recipient", recipient, "-o", tmp_path / "bundle")
    assert json.loads(other.opened(tmp_path / "bundle")["meta.json"])["secrets"] == []
    other.run("import", tmp_path / "bundle")
    ((found),) = listed(other)
    assert (found["kind"], found["hint"], found["source"]) == ("stripe-key", None, "read from /work/shop/.env")
    told = where(other, KEY).out
    assert "Cannot tell" in told and live.id[:8] in told and "not found" not in told
    assert "not found" in where(other, made_up_key()).out
    assert "stripe-key (1 marker)" in other.run("redact").out


def test_another_machine_knows_a_key_only_by_its_hint(machine):
    first = machine.session(f"{KEY} {OTHER}")
    machine.run("sync")
    first.sweep()
    (machine.config / "local.key").unlink()
    second = machine.session(KEY)
    assert {each["hint"]: each["sessions"] for each in listed(machine)} == {
        KEY[-4:]: [first.id, second.id],
        OTHER[-4:]: [first.id],
    }
    told = where(machine, OTHER).out
    assert "Cannot tell" in told and "same ending" in told and "not found" not in told
    assert "not found" in where(machine, stripe_key(3)).out


@pytest.mark.parametrize("typed", [KEY, f"\ufeff{KEY}\r\n", f'STRIPE="{KEY}"'])
def test_a_value_is_found_behind_its_marker(machine, typed):
    live = reads(machine.session(OTHER), KEY)
    machine.run("sync")
    live.sweep()
    (found,) = where(machine, typed, "--json").json
    assert (found["hint"], found["sessions"], found["source"]) == (KEY[-4:], [live.id], "read from /work/shop/.env")


def test_a_password_is_one_secret_however_it_is_encoded(machine):
    value = f"{password()}/@"
    in_url = reads(machine.session(), f"postgres://app:{quote(value, safe='')}@db/shop")
    in_header = reads(machine.session(), f"Authorization: Basic {b64encode(f'app:{value}'.encode()).decode()}")
    machine.run("sync")
    in_url.sweep(), in_header.sweep()
    assert [each["hint"] for each in listed(machine)] == [None]
    assert set(where(machine, value, "--json").json[0]["sessions"]) == {in_url.id, in_header.id}


def test_a_private_key_is_not_taken_for_another_that_begins_alike(machine):
    keys = [
        "-----BEGIN {0}-----\n{1}\n{2}\n{3}\n-----END {0}-----".format(
            "PRIVATE KEY", *(random_text(each, 64) for each in (0, seed, -seed - 9))
        )
        for seed in (1, 2)
    ]
    archived, live, _ = machine.session(keys[0]), machine.session(keys[0]), machine.session(keys[1])
    machine.run("sync")
    archived.sweep()
    (found,) = where(machine, keys[0], "--json").json
    assert (found["kind"], set(found["sessions"]), found["live"]) == (
        "private-key",
        {archived.id, live.id},
        [str(live.path)],
    )
    assert "2 secrets" in where(machine, "\n".join(keys), status=2).err


def test_a_value_that_no_rule_knows_is_found_too_and_is_not_stored(machine):
    gone, live = (
        machine.session(f"it is {SECRET}"),
        machine.session().tool("Bash", {"command": f"echo {SECRET}"}, SECRET),
    )
    snapshot = live.put("shell-snapshots/one.sh", f"alias x={SECRET}")
    machine.run("sync")
    gone.sweep()
    result = where(machine, SECRET, "--json")
    (found,) = result.json
    assert (set(found["sessions"]), found["live"]) == ({gone.id, live.id}, [str(live.path), str(snapshot)])
    assert found["hint"] is None and SECRET not in result.out + result.err and "unredacted in 2 sessions" in result.err
    assert listed(machine) == [] and "No secrets were found" in machine.run("secrets").out


def test_a_marker_that_claude_read_in_the_archive_is_no_leak(machine):
    machine.session().tool("Bash", {"command": "archive search stripe"}, "STRIPE=[REDACTED:stripe-key]")
    machine.run("sync")
    assert listed(machine) == []


def test_a_search_for_a_secret_points_here(machine):
    machine.session(f"quokka {KEY}")
    machine.run("sync")
    assert "archive secrets --value -" in machine.run("search", KEY, status=None).err
    assert "secrets" not in machine.run("search", "wombat", status=1).err


@pytest.mark.slow
def test_the_corpus_has_no_secret(machine, corpus):
    assert listed(machine, env={"CLAUDE_CONFIG_DIR": corpus}) == []


def test_deny_rules_are_suggested_only_for_folders_of_this_machine(machine):
    (shop := machine.home / "shop").mkdir()
    live = reads(machine.session(), KEY, "/Users/kim/shop/.env")
    reads(reads(live, KEY, f"{shop}/.env"), OTHER, f"{shop}/.env.local")
    machine.run("sync")
    shown = machine.run("secrets").out
    assert "read from /Users/kim/shop/.env" in shown
    rules = json.loads(shown[shown.index("\n{") :])["permissions"]["deny"]
    assert rules == [f"Read(/{shop}/.env)", f"Read(/{shop}/.env.local)"]


def test_a_part_of_a_key_leads_to_the_whole_while_a_live_file_holds_it(machine):
    gone, live, _ = machine.session(KEY), machine.session(KEY), machine.session(OTHER)
    machine.run("sync")
    gone.sweep()
    result = where(machine, KEY[:20], "--json")
    (found,) = result.json
    assert (found["hint"], set(found["sessions"]), found["live"]) == (KEY[-4:], {gone.id, live.id}, [str(live.path)])
    assert "a part of 1 longer secret" in result.err
    live.sweep()
    assert "gave all of it" in where(machine, KEY[:20]).out


def test_it_says_when_a_snapshot_keeps_a_password_that_only_another_session_revealed(machine):
    reads(machine.session(), f"DB_PASSWORD={password()}")
    other = machine.session(f"I tried {password()}")
    machine.run("sync")
    assert f"where nothing marked it as one: {other.id[:8]}" in machine.run("secrets").out
    machine.run("redact", "--live", "--yes")
    assert "still holds" not in machine.run("secrets").out


def test_it_says_that_other_sessions_were_not_searched(machine):
    chosen, _ = machine.session(KEY), machine.session(KEY)
    assert "not searched" in machine.run("secrets", chosen.id).out
    assert "not searched" not in machine.run("secrets").out


def test_a_command_is_shown_without_the_arguments_that_look_like_secrets(machine):
    unmarked = f"Aa7!{random_text(5, 8)}"
    machine.session().tool("Bash", {"command": f"./deploy --with {unmarked} eu-west-1"}, KEY)
    assert listed(machine)[0]["source"] == "printed by the command: ./deploy --with … eu-west-1"


@needs_rclone
@pytest.mark.parametrize("event", ["locked", "moved", "continued", "forked", "note read", "note extended"])
def test_a_restored_marker_is_not_another_secret(machine, tmp_path, event):
    first = machine.session(f"use {KEY}", machine.home / "shop", days_ago=3)
    machine.note(f"The key is {KEY}\n", project=first.project, days_ago=3)
    machine.run("sync"), machine.run("mirror", tmp_path / "remote")
    other = partner(machine, tmp_path / "remote")
    (project := other.home / "shop").mkdir()
    other.run("restore", "--all", *([] if event == "locked" else ["--project", first.project, "--to", project]))
    (note,), (transcript,) = other.claude.rglob("MEMORY.md"), other.claude.rglob(f"{first.id}.jsonl")
    if event == "continued":
        first.path = transcript
        first.say("more")
    elif event == "forked":
        fork = Live(other.claude, project)
        fork.append(transcript.read_bytes().replace(first.id.encode(), fork.id.encode())).say("more")
    elif event == "note read":
        reads(other.session(), note.read_text(), str(note))
    elif event == "note extended":
        note.write_text(f"First\n{note.read_text()}and {OTHER}\n")
    other.run("sync", env=LOCKED if event in ("locked", "continued") else {})
    assert {each["hint"] for each in listed(other)} == {KEY[-4:], *[OTHER[-4:]] * (event == "note extended")}


def test_a_marker_of_unknown_origin_is_listed_with_a_true_reason(machine):
    machine.session(KEY, days_ago=1), machine.note(f"The key is {KEY}")
    machine.note("Use [REDACTED:stripe-key]", "other.md", "/work/blog", days_ago=1)
    machine.session("use [REDACTED:stripe-key]")
    machine.run("sync")
    assert listed(machine)[1]["source"] == "saved in Claude's memory, in other.md; typed or pasted into a prompt"
    assert "no fingerprint was recorded" in machine.run("secrets").out


def names(machine):
    return sorted(re.findall(r"^  Name +(.*)", machine.run("secrets").out, re.MULTILINE))


def test_a_secret_is_shown_with_the_name_that_it_was_assigned_to(machine):
    jwt, cookie = random_text(1, 40), random_text(2, 40)
    env = [f"DATABASE_URL=postgres://app:{password()}@db/shop", f'export JWT_SECRET="{jwt}"', f"APP_SECRET={cookie}"]
    live = reads(machine.session(), "\n".join(env))
    machine.run("sync")
    assert names(machine) == ["APP_SECRET", "DATABASE_URL", "JWT_SECRET"]
    assert f"ending in {jwt[-4:]}\n  Name        JWT_SECRET\n" in machine.run("secrets").out
    live.sweep()
    assert names(machine) == ["DATABASE_URL", *["possibly APP_SECRET or JWT_SECRET"] * 2]
    assert set(listed(machine)[0]) == {"kind", "hint", "first_seen", "source", "sessions", "live"}


def test_only_an_assignment_gives_a_name(machine):
    named = ['{{"apiKey": "{}"}}', "billing:\n  stripe_key: {}", "run --key={}", "a\nSTRIPE = '{}'"]
    unnamed = ["{}", "here it is: {}", "curl -u token:{}", "https://token:{}@host", f"{random_text(3, 24)}={{}}"]
    sessions = [machine.session(text.format(stripe_key(seed))) for seed, text in enumerate(named + unnamed)]
    note = machine.note(f"IN_NOTE={stripe_key(20)}")
    machine.run("sync")
    expected = ["--key", "IN_NOTE", "STRIPE", "apiKey", "stripe_key"]
    assert names(machine) == expected
    note.unlink(), [each.sweep() for each in sessions]
    assert names(machine) == expected


@pytest.mark.parametrize("options", [[], ["--exact"], ["quokka"]])
def test_a_search_that_finds_a_secret_says_how_to_remove_it(machine, options):
    unmarked = f"Aa7!{random_text(5, 8)}"
    machine.session(f"quokka {unmarked} {KEY}")
    machine.run("sync")
    told = machine.run("search", *options, unmarked).err
    assert "archive redact --value -" in told and "cannot find" not in told
    assert "cannot find" in machine.run("search", *options, KEY, status=None).err


@pytest.mark.parametrize("is_also_typed", [False, True])
def test_a_selection_names_the_note_that_still_holds_a_secret(machine, is_also_typed):
    live, note = machine.session(KEY if is_also_typed else "hello"), machine.note(f"The key is {KEY}")
    machine.session(OTHER, project="/work/blog")
    machine.run("sync")
    live.sweep()
    listed(machine)
    for selectors in [["--project", "/work/shop"], *[[live.id]] * is_also_typed]:
        (leak,) = machine.run("secrets", "--json", *selectors).json
        assert leak["live"] == [str(note)]


def test_a_selection_does_not_claim_that_no_file_holds_a_secret(machine):
    gone, _ = machine.session(KEY), machine.session(KEY)
    machine.run("sync")
    gone.sweep()
    assert "in none of the files that were searched" in machine.run("secrets", gone.id).out


@pytest.mark.parametrize("is_escaped", [False, True])
def test_a_name_is_found_after_a_line_number(machine, is_escaped):
    live = reads(machine.session(), f"     1→JWT_SECRET={random_text(1, 40)}")
    live.path.write_bytes(live.path.read_bytes().replace("→".encode(), b"\\u2192" if is_escaped else "→".encode()))
    machine.run("sync")
    assert names(machine) == ["JWT_SECRET"]
