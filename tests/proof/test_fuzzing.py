"""Our parsers give an answer or one of our own errors, whatever they are fed."""

import io
import json
import shutil
import tarfile
from contextlib import suppress
from random import Random

import pytest
import zstandard
from blake3 import blake3
from hypothesis import example, given
from hypothesis import strategies as st
from kit import tree
from proof.evidence import LONG

from archive.errors import ArchiveError, UsageError
from archive.snapshots.unpack import check_paths, folder_of
from archive.store import age
from archive.store.container import SnapshotReader
from archive.store.marks import Marks
from archive.store.meta import parse_meta
from archive.store.names import Snapshot
from archive.units import local_time, parse_age, parse_moment, parse_size, show_size, utc_time

IDENTITY = age.Identity(bytes(range(32)))
TRANSCRIPT = "projects/-work-shop/abc.jsonl"
FILES = {
    TRANSCRIPT: b'{"type":"user","message":{"role":"user","content":"hello"}}\n',
    f"projects/-work-shop/abc/tool-results/{'long-' * 25}.txt": b"an output",
}
ODD_VALUES = [None, True, -1, 0, 2, 2**37, 2**63, 10**30, 1e308, -1e308, 0.5, "", "..", "/", "\0", "\ud83d", "x" * 5000]
ODD_VALUES += [[], {}, [[]], [""], {"": None}]
ODD_FIELDS = [b"-1", b"0", b"77777777777", b"\xff" * 12, b"\x80" + b"\x7f" * 11, b"9" * 30, b"../..", b"\0", b"1e999"]
ODD_FIELDS += [bytes([kind]) for kind in b"0125LKSxgX"]
ODD_PAX = ["size", "path", "mtime", "uid", "hdrcharset", "linkpath"]
ODD_PAX += [f"GNU.sparse.{name}" for name in ("map", "size", "realsize", "major", "minor", "name", "offset")]


def meta_of(files):
    entries = [
        {"path": path, "size": len(data), "blake3": blake3(data).hexdigest(), "records": 1}
        for path, data in files.items()
    ]
    summary = {"project": "/work/shop", "title": "hello", "started": 1.0, "ended": 2.0}
    fixed = {"format": 1, "id": "abc", "ended": 2, "captured": 3.0, "claude_dir": "/home/me/.claude", "rules": ""}
    return fixed | {"redacted": {"key": 1}, "summary": summary, "files": entries}


def tar_of(meta, files, pax=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for path, data in {"meta.json": json.dumps(meta).encode(), **files}.items():
            member = tarfile.TarInfo(path)
            member.size, member.pax_headers = len(data), (pax or {}) if path == TRANSCRIPT else {}
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def sealed(packed, recipient=IDENTITY.recipient):
    return b"".join(age.encrypt([packed], [recipient]))


def read(packed):
    reader, files = SnapshotReader(io.BytesIO(sealed(packed)), [IDENTITY]), {}
    while meta := reader.next_session():
        check_paths(meta)
        files |= {path: b"".join(chunks) for path, chunks in reader.files(meta)}
    return files


def with_an_odd_value(value, random):
    """The same JSON value, with one part of it dropped or replaced."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.05:
        return random.choice(ODD_VALUES)
    changed, key = value.copy(), random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del changed[key]
    else:
        changed[key] = with_an_odd_value(value[key], random)
    return changed


def with_odd_bytes(data, random):
    start = random.randrange(len(data))
    end = start + random.choice([0, 1, 1, 2, 8, 512, len(data)])
    return data[:start] + random.choice([b"", random.randbytes(1), random.randbytes(8), data[:start]]) + data[end:]


def with_an_odd_header(tar, random):
    """Its checksum is made right again, or nothing behind that check would be reached."""
    start = random.choice([at for at in range(0, len(tar), 512) if tar[at + 257 : at + 262] == b"ustar"])
    header = bytearray(tar[start : start + 512])
    for _ in range(random.randint(1, 3)):
        at, field = random.choice([0, 100, 124, 124, 136, 156, 156, 257, 345, 386, 482, 483]), random.choice(ODD_FIELDS)
        field = field[:1] if at == 156 else field.ljust(12, b"\0")[:12]
        header[at : at + len(field)] = field
    header[148:156] = b" " * 8
    header[148:156] = b"%06o\0 " % sum(header)
    return tar[:start] + header + tar[start + 512 :]


def seeded(quick, long):
    return map(Random, range(long if LONG else quick))


def test_the_bundle_that_is_mutated_is_good():
    assert read(zstandard.compress(tar_of(meta_of(FILES), FILES))) == FILES


def test_any_meta_is_usable_or_refused():
    accepted = 0
    for random in seeded(3000, 300_000):
        data = json.dumps(with_an_odd_value(meta_of(FILES), random)).encode()
        with suppress(ArchiveError):
            meta = parse_meta(with_odd_bytes(data, random) if random.random() < 0.3 else data)
            check_paths(meta)
            name = Snapshot.named(meta.id, meta.ended, "0" * 64)
            assert Snapshot.parse(name.name) == name and name.ended == meta.ended
            assert folder_of(meta) not in ("", ".", "..") and isinstance(meta.project, str)
            accepted += 1
    assert accepted


def test_any_tar_stream_gives_the_files_as_they_were_or_is_refused():
    good = tar_of(meta_of(FILES), FILES)
    for number, random in enumerate(seeded(1200, 120_000)):
        if number % 4 == 0:
            values = ["-1", "0", "1", "9" * 30, "1,2", "nan", "x", "BINARY"]
            pax = {name: random.choice(values) for name in random.sample(ODD_PAX, random.randint(1, 3))}
            tar = tar_of(meta_of(FILES), FILES, pax)
        else:
            tar = [with_an_odd_header, with_odd_bytes, lambda tar, _: tar][number % 4 - 1](good, random)
        packed = zstandard.compress(tar)
        with suppress(ArchiveError):
            assert read(with_odd_bytes(packed, random) if tar == good else packed) in (FILES, {}), number


PIECES = [
    "projects",
    "-work-shop",
    "abc",
    "abc.jsonl",
    "other",
    "plans",
    "tasks",
    "file-history",
    "x.md",
    "..",
    ".",
    "",
]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=5).map("/".join), max_size=3))
@example(["projects/-work-shop/abc/../../../settings.json"])
@example(["plans/../CLAUDE.md"])
def test_any_path_that_is_accepted_stays_in_the_places_of_its_session(paths):
    with suppress(ArchiveError):
        check_paths(parse_meta(json.dumps(meta_of(dict.fromkeys([TRANSCRIPT, *paths], b""))).encode()))
        for path in set(paths) - {TRANSCRIPT}:
            assert path.startswith(("projects/-work-shop/abc/", "tasks/abc/", "file-history/abc/", "plans/"))
            assert ".." not in path.split("/")


def test_any_bundle_is_imported_or_refused_and_spoils_nothing(machine):
    recipient = age.Recipient.parse(machine.run("key", "show").out)
    for number, random in enumerate(seeded(12, 500)):
        meta = with_an_odd_value(meta_of(FILES), random)
        (machine.home / "bundle").write_bytes(sealed(zstandard.compress(tar_of(meta, FILES)), recipient))
        before = tree(machine.archive)
        if machine.run("import", "bundle", status=None).status:
            assert tree(machine.archive) == before, number
        else:
            machine.run("restore", "--all")
            assert machine.ids() == ["abc"] and machine.live_files() == FILES, number
            for folder in (*machine.archive.glob("[0-9]*"), machine.state, machine.claude / "projects"):
                shutil.rmtree(folder)


HASHES = [digit * 16 for digit in "012"]
hashes, rounds = st.sampled_from(HASHES), st.integers(0, 3)
marks = st.one_of(
    st.builds("s.replaced.{}.{}".format, hashes, hashes),
    st.builds("s.pruned.{}.{}.{}.{}".format, hashes, rounds, rounds, st.integers(0, 10**30)),
    st.builds("s.unpruned.{}.{}".format, hashes, rounds),
    st.builds("s.{}.{}".format, st.sampled_from(["pinned", "unpinned"]), rounds),
)
near_marks = st.builds(lambda name, at, text: name[:at] + text + name[at + 1 :], marks, st.integers(0, 50), st.text())


@given(st.lists(marks | near_marks, max_size=10))
def test_any_marks_mean_the_same_in_any_order_and_can_be_taken_back(names):
    found, again, snapshot = Marks(names), Marks(names[::-1]), Snapshot("", "s", HASHES[0])
    assert (found.pinned, found.pruned, found.forgotten) == (again.pinned, again.pruned, again.forgotten)
    assert "s" in Marks([*names, found.pin("s")]).pinned
    assert "s" not in Marks([*names, *found.unpin("s")]).pinned
    assert snapshot.hash not in Marks([*names, *found.unprune({name.partition(".")[0] for name in names})]).pruned


@given(st.lists(st.builds("s.replaced.{}.{}".format, hashes, hashes), max_size=6), st.sets(hashes, min_size=1))
def test_no_replacements_however_tangled_supersede_every_snapshot(names, at_hand):
    assert not all(Marks(names).claimed.is_superseded(Snapshot("", "s", each), at_hand) for each in at_hand)


def digits(*usual):
    return st.sampled_from(usual) | st.text("0123456789", min_size=len(usual[0]), max_size=len(usual[0]))


@given(
    digits("1970", "9999"),
    digits("01", "12"),
    digits("00", "31", "39"),
    digits("000000", "235959"),
    st.text(max_size=3),
)
@example("9999", "12", "39", "000000", "")
@example("2026", "02", "30", "999999", "")
def test_any_name_that_is_taken_for_a_snapshot_has_a_date_that_can_be_shown(year, month, day, moment, odd):
    if snapshot := Snapshot.parse(f"{year}/{month}/{day}/{moment}Z-abc{odd}-{HASHES[0]}.tar.zst.age"):
        assert snapshot.session == f"abc{odd}" and snapshot.hash == HASHES[0]
        assert utc_time(snapshot.ended) and local_time(snapshot.ended)


numbers = st.from_regex(r"[-+ ]?[0-9]{0,17}([.,][0-9]{0,11})?(e9+)?", fullmatch=True)
units = st.sampled_from(["", "d", "h", "m", "mo", "y", "years", "b", "k", "MB", "GiB", "tb", "d ago"]) | st.text(
    max_size=3
)
quantities = st.builds("{}{}{}".format, numbers, st.sampled_from(["", " ", "\u00a0"]), units) | st.text()
dates = st.from_regex(
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}([T ][0-9]{2}:[0-9]{2}(Z|[-+][0-9:]{2,5})?)?", fullmatch=True
)


@pytest.mark.parametrize("parse", [parse_age, parse_size])
@given(text=quantities)
def test_any_age_or_size_is_above_zero_or_refused(parse, text):
    with suppress(UsageError):
        assert parse(text) > 0 and "-" not in text and "," not in text


@given(st.integers(1, 10**15))
def test_a_size_that_we_show_can_be_typed(size):
    assert parse_size(show_size(size)) == pytest.approx(size, rel=0.05)


@given(dates | st.datetimes().map(str) | quantities)
@example("0001-01-01")
@example("9999-12-31")
def test_any_date_begins_before_it_ends_or_is_refused(text):
    with suppress(UsageError):
        assert parse_moment(text) <= parse_moment(text, end_of_day=True)
