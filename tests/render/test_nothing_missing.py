"""Reads the corpus without the reader, and looks for each prompt and reply in each format.

Texts are compared by their letters, since a view may indent them or turn their Markdown into tags.
"""

import json
import os
import random
import re
import string
from html import unescape
from itertools import takewhile

import pytest
from transcripts import document, rendered, stored

from archive.render import html, markdown, text
from archive.render import json as json_view

NOT_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))
CLIENTS_OWN = re.compile(
    r"\s*<(command-|local-command-|bash-|ide_|task-notification|system-reminder)|No response requested"
)


def letters(words):
    return words.encode(errors="replace").translate(None, NOT_LETTERS)


def records(content):
    for line in content.decode().split("\n"):
        while line.startswith("{"):
            record, end = json.JSONDecoder().raw_decode(line)
            line = line[end:]
            yield record["data"].get("message", {}) if record["type"] == "progress" else record


def said(files):
    for path, (content,) in files.items():
        for record in records(content) if "agent-acompact-" not in path else ():
            if record.get("type") in ("user", "assistant") and not record.get("isMeta"):
                blocks = record["message"]["content"]
                texts = [blocks] if isinstance(blocks, str) else [block.get("text", "") for block in blocks]
                yield from (words for words in texts if words and not CLIENTS_OWN.match(words))


def strings(value):
    if isinstance(value, dict | list):
        return " ".join(map(strings, value.values() if isinstance(value, dict) else value))
    return str(value)


def without_markup(words):
    """What a page keeps in attributes: a link's address, and a fence's language."""
    return re.split(r"\]\(\S+\)|```\S*", words)


@pytest.fixture(scope="module")
def sessions(corpus):
    return [(files, list(said(files))) for files in stored(corpus)]


@pytest.mark.parametrize(
    ("view", "shown"),
    [
        (text, str),
        (markdown, str),
        (json_view, lambda encoded: strings(json.loads(encoded))),
        (html, lambda page: unescape(re.sub("<[^>]*>", "", page))),
    ],
    ids=["txt", "md", "json", "html"],
)
def test_no_prompt_or_reply_is_missing(sessions, view, shown):
    if view is html and os.environ.get("FUZZ") != "long":
        sessions = random.Random(1).sample(sessions, 50)
    assert sum(len(texts) for _, texts in sessions) > 1000
    missing = []
    for files, texts in sessions:
        shown_letters = letters(shown(rendered(view, files)))
        pieces = [piece for words in texts for piece in (without_markup(words) if view is html else [words])]
        missing += [(next(iter(files)), piece) for piece in pieces if letters(piece) not in shown_letters]
    assert not missing


def first_request(files):
    """A slash command counts as a request if Claude answered it."""
    typed = ""
    for record in records(next(iter(files.values()))[0]):
        if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
            continue
        if record.get("type") == "assistant" and typed:
            return typed
        if record.get("type") == "user":
            blocks = record["message"]["content"]
            for words in [blocks] if isinstance(blocks, str) else [block.get("text", "") for block in blocks]:
                if command := re.search(r"<command-name>(.*?)</", words):
                    typed = command[1]
                elif words.startswith("<local-command-stdout"):
                    typed = ""
                elif words and not CLIENTS_OWN.match(words) and not words.startswith("[Request interrupted"):
                    return words
    return ""


def test_the_outline_has_the_first_request_of_every_session(sessions):
    checked = 0
    for files, _ in sessions:
        head = "".join(takewhile(lambda piece: "<main>" not in piece, html.render(document(files))))
        outline = unescape(re.sub("<[^>]*>", "", head.partition("<nav")[2]))
        if request := letters(" ".join(first_request(files).split())[:80]):
            assert request in letters(outline), next(iter(files))
            checked += 1
    assert checked > 200
