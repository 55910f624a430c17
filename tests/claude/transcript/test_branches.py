import pytest
from transcripts import FOLDER, document, jsonl, numbers, rendered, reply, user

from archive.claude.transcript.branches import all_lines
from archive.render import html, markdown, text
from archive.render import json as json_view

HASH = "6592a1dfb0f94dac"


def at(second, make, words):
    return make(words, timestamp=f"2026-03-01T10:00:{second:02}.000Z")


SHARED = [{"type": "mode"}, at(1, user, "shared ask"), at(2, reply, "shared answer")]
LAPTOP = [*SHARED, at(3, user, "laptop ask"), at(6, reply, "laptop answer")]
DESKTOP = [*SHARED, at(4, user, "desktop ask"), at(5, reply, "desktop answer")]


def diverged(main, other, suffix=f".jsonl.branch-{HASH}"):
    return {f"{FOLDER}.jsonl": [jsonl(*main)], FOLDER + suffix: [jsonl(*other)]}


def test_numbers_follow_time_whichever_branch_is_the_main_one_or_grows():
    expected = ["shared ask", "shared answer", "laptop ask", "desktop ask", "desktop answer", "laptop answer"]
    grown = [*DESKTOP, at(7, user, "more")]
    for files in diverged(LAPTOP, DESKTOP), diverged(DESKTOP, LAPTOP), diverged(grown, LAPTOP), diverged(LAPTOP, grown):
        assert numbers(files)[:6] == list(enumerate(expected, 1))


@pytest.mark.parametrize("view", [text, markdown, html, json_view])
@pytest.mark.parametrize(
    ("suffix", "label"),
    [
        (f".jsonl.branch-{HASH}", HASH),
        (".jsonl.superseded-17", "superseded-17"),
        (".orphaned-17-a.jsonl", "orphaned-17"),
    ],
)
def test_every_view_shows_every_branch_labelled_and_shared_turns_once(view, suffix, label):
    shown = rendered(view, diverged(LAPTOP, DESKTOP, suffix))
    assert shown.count("shared answer") == shown.count("laptop answer") == shown.count("desktop answer") == 1
    assert shown.index("shared answer") < shown.index(label) < shown.index("desktop answer")


def test_a_branch_is_read_when_the_transcript_is_empty():
    (only,) = document(diverged([], DESKTOP)).items()
    assert len(only.items) == 4


def test_the_raw_export_has_each_line_of_each_branch_once():
    files = diverged(LAPTOP, DESKTOP)
    files[f"{FOLDER}.jsonl"] = [jsonl(*LAPTOP).rstrip()]
    assert b"".join(all_lines(files)) == jsonl(*LAPTOP, *DESKTOP[3:])
