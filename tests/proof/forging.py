"""What somebody who can write to an archive or its mirror can do, knowing only the public key."""

import hashlib
import io
import json
import tarfile
import time

import pyrage
import zstandard
from blake3 import blake3
from kit import compact


def hash_of(snapshot):
    return snapshot.name.removesuffix(".tar.zst.age")[-16:]


def forge_marks(folder, *names):
    (folder / "marks").mkdir(exist_ok=True)
    for name in names:
        (folder / "marks" / name).touch()


def forge_file(folder, session, data):
    """Any bytes, under a name that matches them."""
    name = f"{time.strftime('%Y/%m/%d/%H%M%SZ', time.gmtime())}-{session}-{hashlib.sha256(data).hexdigest()[:16]}"
    path = folder / f"{name}.tar.zst.age"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def forge_snapshot(folder, session, files, **fields):
    """A snapshot that is valid in every way but its MAC."""
    entries = [
        {"path": path, "size": len(data), "blake3": blake3(data).hexdigest(), "records": data.count(b"}\n")}
        for path, data in files.items()
    ]
    meta = {"format": 2, "id": session, "ended": int(time.time()), "captured": time.time() + 1, "claude_dir": ""}
    meta |= {"rules": "", "redacted": {}, "files": entries, "mac": "0" * 64} | fields
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path, data in ({"meta.json": compact(meta)} | files).items():
            member = tarfile.TarInfo(path)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    key = pyrage.x25519.Recipient.from_str(json.loads((folder / "archive.json").read_bytes())["keys"][0])
    return forge_file(folder, session, pyrage.encrypt(zstandard.compress(packed.getvalue()), [key]))


def forge_transcript(folder, live, data):
    return forge_snapshot(folder, live.id, {str(live.path.relative_to(live.claude)): data})
