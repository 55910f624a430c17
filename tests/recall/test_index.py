import os
import shutil
import signal

import pytest
from kit import Machine, tree

from archive.context import Context
from archive.recall.index import entries, files, writing
from archive.recall.index.blocks import Block, pieces_of
from archive.recall.index.stored_turns import turns_in
from archive.system.dirs import Dirs
from archive.system.lock import lock

WORD = "zyzzyvaquokka"


def database(machine):
    (file,) = machine.state.glob("archives/*/index/*.db")
    return file


def decrypted(machine):
    """Every value in every table, those behind the full-text table included."""
    tables = files.open_existing(Context(Dirs(machine.config, machine.state, machine.claude)))
    if not tables:
        return b""
    run, found = tables.database.run, []
    for (name,) in run("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'terms'"):
        found += [value for row in run(f"SELECT * FROM {name}") for value in row]
    found += [passage.text for (data,) in run("SELECT data FROM blocks") for passage, _ in pieces_of(Block(0, data))]
    found += [turn for (data,) in run("SELECT data FROM turns") for turn in turns_in(data)]
    tables.database.close()
    return b"".join(each if isinstance(each, bytes) else str(each).encode() for each in found)


def found(machine, *words, **options):
    return {hit["id"] for hit in machine.run("search", "--json", *words, status=None, **options).json}


@pytest.fixture
def indexed(machine):
    live = machine.session(f"feed the {WORD}", project=f"/work/{WORD}")
    machine.session("another one")
    machine.run("sync")
    assert found(machine, WORD) == {live.id}
    return live


def test_sync_does_not_index_and_a_search_of_a_current_index_writes_nothing(machine):
    live = machine.session(WORD)
    machine.run("sync")
    machine.run("show", live.id), machine.run("restore", live.id)
    assert WORD.encode() not in decrypted(machine)
    assert found(machine, WORD) == {live.id}
    before = {path: path.stat().st_mtime_ns for path in machine.home.rglob("*")}
    assert found(machine, WORD) == found(machine, "--exact", WORD) == {live.id}
    assert {path: path.stat().st_mtime_ns for path in machine.home.rglob("*")} == before


def test_the_hook_indexes_and_list_with_a_limit_indexes_only_the_newest(machine):
    old = [machine.session(f"{WORD}{days}", days_ago=days) for days in range(1, 7)]
    machine.run("sync")
    assert machine.ids("--limit", "2") == [each.id for each in old[:2]]
    assert f"{WORD}6".encode() not in decrypted(machine)
    machine.hook(session=machine.session("walrus"))
    assert b"walrus" in decrypted(machine) and f"{WORD}6".encode() in decrypted(machine)


def test_a_kill_in_a_transaction_leaves_no_plaintext_and_loses_nothing(machine, indexed):
    def die_before_the_commit():
        def commit(writer):
            writer._run("PRAGMA cache_size = 1; UPDATE details SET summary = zeroblob(200000)")
            os.kill(os.getpid(), signal.SIGKILL)

        writing.IndexWriter.commit = commit

    indexed.reply("walrus")
    machine.run("sync")
    machine.run("search", "walrus", status=-signal.SIGKILL, before=die_before_the_commit)
    assert list(machine.state.glob("archives/*/index/*-journal"))
    ours = {path: data for path, data in tree(machine.home).items() if not path.startswith(".claude/")}
    assert [path for path, data in ours.items() if WORD.encode() in data + path.encode()] == []
    assert found(machine, "walrus") == found(machine, WORD) == {indexed.id}


@pytest.mark.parametrize("locked", [False, True])
def test_forget_leaves_no_word_in_the_decrypted_index(machine, indexed, locked):
    phrase = {"CLAUDE_ARCHIVE_PASSPHRASE": "sesame"}
    if locked:
        machine.run("key", "passphrase", env=phrase)
        machine.run("list", env=phrase)
    else:
        assert decrypted(machine).count(WORD[1:].encode()) > 2
    machine.run("forget", indexed.id, "--yes")
    if locked:
        assert not list(machine.state.glob("archives/*/index/*"))
    else:
        assert WORD[2:].encode() not in decrypted(machine) and b"another" in decrypted(machine)


def test_forget_names_a_large_session_that_has_grown_without_reading_it_and_erases_its_turns(machine, monkeypatch):
    monkeypatch.setattr(entries, "IN_MEMORY", 0)
    live = machine.session(f"feed the {WORD}")
    machine.session("another one")
    machine.run("sync"), machine.run("list")
    live.reply("walrus")
    machine.run("sync")
    monkeypatch.setattr("archive.recall.index.derive.summarize", None)
    assert f"feed the {WORD}" in machine.run("forget", live.id, "--yes").out
    assert WORD[2:].encode() not in decrypted(machine) and b"another" in decrypted(machine)


def test_a_new_rule_hides_its_matches_at_once(machine, indexed):
    machine.configure(f"[rules]\nanimal = '{WORD}'")
    for command in (["list"], ["list", "--json"], ["search", "feed"], ["stats", "--by", "project"], ["show", "--all"]):
        assert WORD not in machine.run(*command).out
    assert not found(machine, WORD) and f"the {WORD}".encode() not in decrypted(machine)


def test_a_deleted_or_damaged_index_is_built_again(machine, indexed):
    folder, pages = database(machine).parent, database(machine).stat().st_size // 4096

    def flip(page):
        data = bytearray(database(machine).read_bytes())
        data[page * 4096 + 2000] ^= 1
        database(machine).write_bytes(data)

    for damage in (
        lambda: shutil.rmtree(folder),
        lambda: database(machine).unlink(),
        lambda: database(machine).write_bytes(b""),
        lambda: os.truncate(database(machine), 5000),
        lambda: (folder / "salt").write_bytes(b"x"),
        *(lambda page=page: flip(page) for page in range(pages)),
    ):
        damage()
        assert found(machine, WORD) == {indexed.id}


@pytest.mark.parametrize("in_memory", [entries.IN_MEMORY, 0])
def test_a_session_that_grows_keeps_its_rows_and_one_that_is_rewritten_loses_them(machine, monkeypatch, in_memory):
    monkeypatch.setattr(entries, "IN_MEMORY", in_memory)
    live = machine.session()
    for number in range(9):
        live.reply(f"word{number} " * 3000)
    machine.run("sync"), machine.run("list")
    live.reply("walrus")
    machine.run("sync")

    def count_new_rows():
        commit = writing.IndexWriter.commit
        writing.IndexWriter.commit = lambda writer: (print(len(writer._rows)), commit(writer))

    assert 0 < int(machine.run("list", before=count_new_rows).out.split()[0]) < 15
    assert found(machine, "word0") == found(machine, "word8") == found(machine, "walrus") == {live.id}


def test_reading_does_not_wait_for_a_capture(machine, indexed):
    new = machine.session("walrus")
    machine.run("sync")
    with lock(machine.state / "write.lock"):
        assert found(machine, "walrus") == {new.id}
    newer = machine.session("giraffe")
    machine.run("sync")
    with lock(database(machine).parent.with_suffix(".lock")):
        assert "giraffe" in machine.run("show", newer.id).out


def test_sessions_can_be_listed_and_removed_when_the_index_cannot_be_written(machine, indexed):
    shutil.rmtree(folder := database(machine).parent)

    def fill_the_disk():
        def create(_context):
            raise OSError(28, "No space left on device")

        files.create = create

    assert len(machine.run("list", "--json", before=fill_the_disk).json) == 2
    assert "free space" in machine.run("search", WORD, status=1, before=fill_the_disk).err
    machine.run("forget", "--project", indexed.project, "--yes", before=fill_the_disk)
    assert not folder.exists() and indexed.id not in machine.ids()


def test_another_key_neither_reads_nor_destroys_the_index(machine, indexed, tmp_path):
    (other := Machine(tmp_path / "other")).run("install")
    before = database(machine).read_bytes()
    shutil.copy(other.config / "identity.txt", machine.config)
    assert "not the archive's" in machine.run("search", WORD, status=1).err
    assert database(machine).read_bytes() == before
