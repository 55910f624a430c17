"""Work that is done elsewhere, or was done earlier, gives the same result as a plain scan."""

import os
import signal

import pytest
from kit import made_up_key
from redact.samples import TRANSCRIPT, cases, planted, record, redacted

from archive.content import CHUNK
from archive.redact.engine import matcher, shortlists
from archive.redact.engine.finder import Finder
from archive.redact.redactor import Redactor
from archive.system import helpers

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")
FILLER = record("nothing to see here " * 500)


@pytest.fixture
def long_transcript(rng):
    """Six windows, with every case of a secret."""
    texts = [planted(case, rng)[0] for case in cases("secrets.txt")]
    filler = FILLER * (6 * CHUNK // len(FILLER) // len(texts) + 1)
    return b"".join(record(text) + filler for text in texts)


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    while True:
        pass


@pytest.mark.parametrize("fault", [None, crash, hang])
def test_other_processes_change_nothing_even_if_they_fail(redactor, long_transcript, monkeypatch, tmp_path, fault):
    alone, shortlist = redacted(redactor, {TRANSCRIPT: long_transcript}), Finder.shortlist

    main = os.getpid()

    def watched(*arguments, **options):
        is_helper = os.getpid() != main
        (tmp_path / ("helper" if is_helper else "main")).touch()
        return fault() if fault and is_helper else shortlist(*arguments, **options)

    monkeypatch.setattr(Finder, "shortlist", watched)
    monkeypatch.setattr(shortlists, "WORTH_HELP", 0)
    monkeypatch.setattr(helpers, "cores", lambda: 2)
    monkeypatch.setattr(helpers, "_SECONDS", 0.01 if fault else 60)
    assert redacted(redactor, {TRANSCRIPT: long_transcript}) == alone
    assert (tmp_path / "helper").exists() and (tmp_path / "main").exists() == bool(fault)


@pytest.mark.parametrize("length", [CHUNK // 2, CHUNK, CHUNK + 70_000, 3 * CHUNK + 17])
def test_a_file_that_has_grown_from_any_place_loses_the_same_secrets(redactor, long_transcript, length):
    first, second = redactor.session(), redactor.session()
    first.scan(TRANSCRIPT, [long_transcript[:length]])
    second.scan(TRANSCRIPT, [long_transcript], first.shortlists(TRANSCRIPT))
    assert first.shortlists(TRANSCRIPT)
    result = b"".join(second.apply(TRANSCRIPT, [long_transcript]))
    assert result == redacted(redactor, {TRANSCRIPT: long_transcript})[TRANSCRIPT]


def long_session(machine, start):
    return machine.session(start).append(FILLER * (2 * CHUNK // len(FILLER) + 20))


def counting_windows(file):
    def arrange():
        stretches = Finder._stretches

        def counted(self, window):
            with file.open("a") as log:
                print(window.offset, file=log)
            return stretches(self, window)

        Finder._stretches = counted

    return arrange


def test_a_session_that_has_grown_is_searched_from_where_it_ended(machine, tmp_path):
    live = long_session(machine, made_up_key(1))
    machine.run("sync")
    live.say(made_up_key(2))
    machine.run("sync", before=counting_windows(searched := tmp_path / "searched"))
    assert [int(offset) > CHUNK for offset in searched.read_text().split()] == [True]
    assert made_up_key(1).encode() not in machine.stored() and made_up_key(2).encode() not in machine.stored()


def test_a_session_that_was_changed_in_place_is_searched_again(machine):
    live = long_session(machine, harmless := "x" * len(made_up_key()))
    machine.run("sync")
    live.path.write_bytes(live.path.read_bytes().replace(harmless.encode(), made_up_key().encode()))
    live.say("go on")
    machine.run("sync")
    assert b"[REDACTED:" in machine.stored() and made_up_key().encode() not in machine.stored()


def test_a_session_is_searched_again_after_a_change_of_rules(machine, tmp_path):
    live = long_session(machine, "hello")
    machine.run("sync")
    live.say("go on")
    machine.run("sync", env={"CLAUDE_ARCHIVE_ALLOW": "new"}, before=counting_windows(searched := tmp_path / "searched"))
    assert "0" in searched.read_text().split()


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:999] + b"?!" + data[1001:], bytes.upper])
def test_compiled_rules_are_used_again_unless_they_are_damaged(tmp_path, monkeypatch, damage):
    files, cache = {TRANSCRIPT: record(made_up_key())}, tmp_path / "compiled"
    expected = redacted(Redactor(cache=cache), files)
    cache.write_bytes(damage(cache.read_bytes()))
    assert redacted(Redactor(cache=cache), files) == expected != files
    with monkeypatch.context() as patched:
        patched.delattr(matcher, "_compiled")
        redactor = Redactor(cache=cache)
    assert redacted(redactor, files) == expected


def test_named_values_never_reach_the_file_of_compiled_rules(tmp_path):
    Redactor(values=["Walrus" + "1987x"], cache=tmp_path / "compiled")
    assert not (tmp_path / "compiled").exists()
