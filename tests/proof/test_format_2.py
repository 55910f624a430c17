"""An archive of format 2 must always open. If this fails, fix the program: never make the archive again.

The product made `format-2/` under the home /tmp/demo, with the private key that `SEED` gives. It archived the files
below, with a made-up key where they have a marker, and a history.jsonl with one prompt of the deleted session RESCUED.
Then the note was changed and archived again, and GROWN was pinned.
"""

import hashlib
import shutil
from pathlib import Path

import pytest
from proof.test_format_1 import FILES as FORMAT_1_FILES
from proof.test_format_1 import FOLDER, FULL, GROWN

from archive.store import age

SEED = b"format 2"
RESCUED = "55555555-0000-4000-8000-000000000000"
NOTE = f"{FOLDER}/memory/MEMORY.md"
FILES = {
    **FORMAT_1_FILES,
    f"{FOLDER}/{FULL}.jsonl.superseded-1767000000000": b'{"type":"user","uuid":"a","message":{"content":"Wombats"}}\n',
    f"uploads/{FULL}/notes.txt": b"attached\n",
    NOTE: b"Deploy on Tuesdays.\n",
}


@pytest.fixture
def reader(fresh):
    shutil.copytree(Path(__file__).with_name("format-2"), fresh.archive)
    fresh.config.mkdir(parents=True)
    (fresh.config / "identity.txt").write_text(age.Identity(hashlib.sha256(SEED).digest()).secret)
    fresh.run("install")
    return fresh


def test_it_is_verified_listed_and_restored_with_its_signed_memory(reader):
    reader.run("verify")
    listed = [(each["id"], each["resumable"], each["pinned"]) for each in reader.run("list", "--json").json]
    assert listed == [(RESCUED, False, False), (GROWN, True, True), (FULL, True, False)]
    reader.run("restore", "--all")
    assert reader.live_files() == FILES


@pytest.mark.parametrize("word", ["wombats", "numbat", "fridays"], ids=["set aside", "rescued", "an older note"])
def test_everything_in_it_is_found(reader, word):
    assert word in reader.run("search", word).out.lower()


def test_its_list_of_secrets_is_read(reader):
    (secret,) = reader.run("secrets", "--json").json
    assert (secret["kind"], secret["sessions"], len(secret["hint"])) == ("anthropic-api-key", [FULL], 4)
