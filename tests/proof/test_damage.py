"""A byte flipped, or the file cut, anywhere in a snapshot is found, and never restored as good."""

import hashlib
import io
from random import Random

import pytest
from proof.evidence import LONG, key_of

from archive.errors import DamagedError, WrongKeyError
from archive.store import age
from archive.store.container import SnapshotReader

CHUNK = 65536 + 16  # age's, with its tag


def harmed(data, places):
    for at in places:
        yield f"flip at {at}", data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        yield f"cut at {at}", data[:at]
    yield "a byte added", data + b"\0"


def archived(machine, noise):
    live = machine.session()
    live.side("tool-results/noise.bin", Random(0).randbytes(noise))
    machine.run("sync")
    live.sweep()
    return live, machine.snapshots()[0]


def seams(data):
    """Where a cut is hardest to notice: after the header, and between chunks."""
    header = data.index(b"\n", data.index(b"\n--- ") + 1) + 1
    return [0, header, *range(header + 16, len(data), CHUNK), len(data) - 16, len(data) - 1]


@pytest.mark.parametrize("noise", [0, 140_000])
def test_the_reader_refuses_harm_at_any_byte(machine, noise):
    data, identities = archived(machine, noise)[1].read_bytes(), [age.Identity.parse(key_of(machine))]

    def read(data):
        reader, paths = SnapshotReader(io.BytesIO(data), identities), []
        while meta := reader.next_session():
            paths += [path for path, _ in reader.files(meta)]
        return paths

    assert len(read(data)) == 2
    stride = 1 if not noise else 13 if LONG else 1009
    for how, changed in harmed(data, [*range(0, len(data), stride), *seams(data)]):
        with pytest.raises((DamagedError, WrongKeyError)):
            pytest.fail(f"{how} gave {read(changed)}")


def test_every_command_finds_the_harm_and_none_passes_it_on(machine):
    live, snapshot = archived(machine, 70_000)
    data, keyless = snapshot.read_bytes(), {"XDG_CONFIG_HOME": machine.home / "no-key"}
    places = [*seams(data), *Random(0).sample(range(len(data)), 60 if LONG else 1)]
    for how, changed in list(harmed(data, places))[:: 1 if LONG else 3]:
        snapshot.write_bytes(changed)
        machine.lose_manifest()  # so that none of them has been warned
        assert live.id in machine.run("restore", "--all", status=1).err, how
        assert not machine.live_files(), how
        assert not machine.run("export", live.id, "--format", "jsonl", status=1).data, how
        assert live.id in machine.run("verify", status=1).out, how
        assert live.id in machine.run("verify", status=1, env=keyless).out, how
    snapshot.write_bytes(data)
    machine.run("verify")


def test_harm_is_found_even_under_a_name_that_matches_it(machine):
    live, snapshot = archived(machine, 70_000)
    data = snapshot.read_bytes()
    cut = data[: seams(data)[-3]]
    old, new = (hashlib.sha256(each).hexdigest()[:16] for each in (data, cut))
    snapshot.unlink()
    snapshot.with_name(snapshot.name.replace(old, new)).write_bytes(cut)
    machine.lose_manifest()
    assert live.id in machine.run("verify", status=1).out
    machine.run("restore", "--all", status=1)
    assert not machine.live_files()
