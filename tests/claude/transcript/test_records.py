import pytest
from transcripts import jsonl, passages, reply, session, user

from archive.claude.transcript.records import first_value, record_uuid

ONE, TWO = jsonl(user("one")).strip(), jsonl(reply("two")).strip()
BOTH = [("prompt", "one"), ("reply", "two")]


@pytest.mark.parametrize(
    "between",
    [b"", b"\r\n", b"\n\n", b"\n\0\0\0", b"\n\xff\xfe junk {\n", b"\nnull\n[1]\n7\n", b'\n{"type":"new"}\n'],
)
def test_what_lies_between_records_costs_none(between):
    assert passages(session(b"\xef\xbb\xbf" + ONE + between + TWO)) == BOTH


def test_a_whole_record_is_found_behind_one_cut_anywhere():
    cut = jsonl(user("lost")).strip()
    for length in range(len(cut)):
        assert passages(session(ONE, cut[:length] + TWO)) == BOTH


def test_a_subagents_message_inside_a_cut_record_does_not_become_a_reply():
    inner = {"type": "assistant", "message": {"content": "nested"}}
    progress = jsonl({"type": "progress", "data": {"message": inner, "normalizedMessages": [inner, inner]}})
    assert passages(session(ONE, progress[:-3], TWO)) == BOTH


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_deep_nesting_stops_nothing(opening):
    assert passages(session(ONE, opening * 10_000, TWO)) == BOTH


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (rb"cut \ud83d", "cut \ufffd"),
        (rb"\ude00 \ud83d\ude00", "\ufffd 😀"),
        (rb"\\ud83d \uD83D", "\\ud83d \ufffd"),
        (b"bad \xff", "bad \ufffd"),
        ("a\u2028b\x85c".encode(), "a\u2028b\x85c"),
    ],
)
def test_broken_characters_are_replaced_and_no_others(raw, shown):
    assert passages(session(ONE.replace(b"one", raw))) == [("prompt", shown)]


def test_a_field_of_another_type_costs_only_that_field():
    odd = user([7, {"type": "text", "text": "one", "id": []}], timestamp=5, cwd={}, isMeta="no", data=[1])
    assert passages(session(odd, TWO)) == BOTH


def test_chunks_may_be_cut_anywhere():
    files = {path: [bytes([byte]) for byte in whole] for path, (whole,) in session(ONE, TWO).items()}
    assert passages(files) == BOTH


@pytest.mark.parametrize(
    ("line", "uuid"),
    [
        (b'{"data":{"uuid":"inner"},"uuid":"outer"}', "outer"),
        (b'{"data":{"uuid":"inner"}}', None),
        (rb'{"text":"\ud83d","uuid":"a","cwd":7}', "a"),
        (b'{"uuid":7}', None),
        (b"junk", None),
    ],
)
def test_only_the_top_level_uuid_counts(line, uuid):
    assert record_uuid(line) == uuid


def test_first_value_reads_no_further_than_it_must():
    chunks = iter([b'junk\n{"cwd":""}\n{"cwd":"/a"}\n', b'{"cwd":"/b"}\n', b"unread"])
    assert first_value(chunks, "cwd") == "/a"
    assert list(chunks) == [b"unread"]
    assert first_value([b"{}"], "sessionId") is None
