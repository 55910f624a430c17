"""The MAC of meta.json shows that a machine with the private key wrote a snapshot."""

import msgspec
import pytest

from archive.store import age
from archive.store.keys import signing_key_of
from archive.store.meta import parse_meta


def key_of(machine):
    return signing_key_of(age.Identity.parse((machine.config / "identity.txt").read_text().split()[-1]))


@pytest.mark.parametrize("locked", [False, True])
def test_capture_signs_and_any_change_voids_the_mac(machine, locked):
    key = key_of(machine)
    machine.session()
    machine.run("sync", env={"CLAUDE_ARCHIVE_IDENTITY_COMMAND": "false" * locked})
    data = machine.opened(machine.snapshots()[0])["meta.json"]
    assert parse_meta(data, [bytes(32), key]).is_signed
    assert not parse_meta(data, [bytes(32)]).is_signed
    assert not parse_meta(data.replace(b"/work/shop", b"/work/shoe"), [key]).is_signed
    assert not parse_meta(msgspec.json.encode(msgspec.json.decode(data) | {"mac": "é"}), [key]).is_signed
