"""Records point at their session's side files by absolute path. Correct those when the session moves."""

import json
import re
from collections.abc import Iterable, Iterator

from archive.claude.files import layout
from archive.content import blocks

_TAIL = rb"(?:/(?:projects/[^/\"\s]+|[a-z0-9_-]+)/%s/[^\"\\\s]*[\w]|/plans/[^/\"\\\s]+\.md)"
_ROOT = re.compile(rb"(?<![\w./~-])/[^\"\\\s]*$|(?<=\")/[^\"\\]*$")
_LONGEST_ROOT = 1024


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="surrogateescape")


def repoint(
    records: Iterable[bytes], session: str, paths: Iterable[str], old_dir: str, new_dir: str, *, anywhere: bool
) -> Iterator[bytes]:
    """Make pointers to `paths`, the session's files at their new places, lead under `new_dir`.

    Only those that led into `old_dir` are corrected, unless `anywhere`. All other bytes stay.
    """
    targets = {layout.file_key(path): _in_json(f"{new_dir}/{path}") for path in paths}
    tails = re.compile(_TAIL % re.escape(session.encode()))
    old = _in_json(old_dir)
    for block in blocks(records):
        pieces, done = [], 0
        for tail in tails.finditer(block):
            if target := targets.get(layout.file_key(tail[0][1:].decode(errors="replace"))):
                before = block[max(done, tail.start() - _LONGEST_ROOT) : tail.start()]
                guess = _ROOT.search(before) if anywhere else None
                if root := old if old and before.endswith(old) else guess and guess[0]:
                    pieces += [block[done : tail.start() - len(root)], target]
                    done = tail.end()
        yield b"".join([*pieces, block[done:]])
