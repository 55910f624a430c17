"""The inputs, each laid out as Claude Code's folder."""

import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bench.installing import CHECKOUT, install_client

UUID_MIDDLE = re.compile(rb"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-(?=[0-9a-f]{12})")


class Input(NamedTuple):
    folder: Path
    transcript: str  # the one that jobs on one session take, under `folder`
    project: str
    sessions: int
    size: int


def make(name, corpus, cache):
    """The input `name`, made again if the corpus or this file changed."""
    with corpus.open("rb") as file:
        version = hashlib.file_digest(file, lambda: hashlib.sha256(Path(__file__).read_bytes())).hexdigest()
    folder = cache / "inputs" / name
    record = folder / f"{version}.json"
    if not record.exists():
        source = corpus if name == "corpus" else make("corpus", corpus, cache)
        print(f"Making the input {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        transcript = MAKERS[name](source, folder)
        with (folder / transcript).open("rb") as lines:
            project = next(found[1] for line in lines if (found := re.search(rb'"cwd":(".*?")', line)))
        size = sum(path.stat().st_size for path in _files(folder))
        record.write_text(json.dumps([transcript, json.loads(project), len(_transcripts(folder)), size]))
    return Input(folder, *json.loads(record.read_text()))


def _corpus(packed, folder):
    subprocess.run(["tar", "--zstd", "--no-same-owner", "-xf", packed, "-C", folder], check=True)
    by_size = sorted(_transcripts(folder), key=lambda path: path.stat().st_size)
    return str(by_size[len(by_size) // 2].relative_to(folder))


def _small(corpus, folder):
    _write(folder / corpus.transcript, (corpus.folder / corpus.transcript).read_bytes())
    return corpus.transcript


def _tenfold(corpus, folder):
    shutil.copytree(corpus.folder / "projects", folder / "projects")
    for path in _files(corpus.folder):
        name, data = bytes(path.relative_to(corpus.folder)), path.read_bytes()
        for number in range(1, 10):
            copy = folder / _renumbered(name, number).decode()
            _write(copy, _renumbered(data, number))
            shutil.copystat(path, copy)
    return corpus.transcript


def _tiny(corpus, folder):
    chance = random.Random(0)
    words = re.findall(r"\b[a-z]{2,12}\b", (corpus.folder / corpus.transcript).read_text(errors="replace"))
    for number in range(20_000):
        session, *ids = (str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(3))
        moment = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        project = f"/home/user/app{number % 200}"
        common = {"sessionId": session, "cwd": project, "timestamp": f"{moment:%FT%T}.000Z"}
        prompt, reply = (" ".join(chance.choices(words, k=size)) for size in (15, 80))
        name = f"projects/{project.replace('/', '-')}/{session}.jsonl"
        _write(
            folder / name,
            _record("user", prompt, parentUuid=None, uuid=ids[0], **common)
            + _record("assistant", [{"type": "text", "text": reply}], parentUuid=ids[0], uuid=ids[1], **common),
        )
    return name


def _one_turn(corpus, folder):
    """Copies of ten runs of the real client against a mock API, as `claude -p` in a script leaves them."""
    sys.path.insert(0, str(CHECKOUT.parent / "shared/real-client"))
    from claude_harness import Sandbox
    from mock_api import text

    chance = random.Random(0)
    words = re.findall(r"\b[a-z]{2,12}\b", (corpus.folder / corpus.transcript).read_text(errors="replace"))
    with tempfile.TemporaryDirectory() as scratch:
        box, runs = Sandbox(install_client(folder.parents[1]), Path(scratch)), []
        for number in range(10):
            prompt, reply = (" ".join(chance.choices(words, k=size)) for size in (15, 80))
            session = box.run(f"ask{number} {prompt}", {f"ask{number}": [[text(reply)]]}).session_id
            runs.append(Path(box.transcript(session)))
        for number in range(5000):
            run = runs[number % len(runs)]
            name = _renumbered(f"projects/{run.parent.name}/{run.name}".encode(), number).decode()
            _write(folder / name, _renumbered(run.read_bytes(), number))
    return name


def _huge(corpus, folder):
    """One chain of the corpus's sessions, over and over, with some of them again as subagents."""
    session = Path(corpus.transcript).stem
    paths = [corpus.folder / corpus.transcript, *_transcripts(corpus.folder)]

    def part(number):
        data = _renumbered(paths[number % len(paths)].read_bytes(), number // len(paths) + 1)
        return re.sub(rb'"sessionId":"[^"]*"', b'"sessionId":"%b"' % session.encode(), data).rstrip() + b"\n"

    size = 0
    for number in range(400):
        name = f"{corpus.transcript.removesuffix('.jsonl')}/subagents/agent-{number:017x}.jsonl"
        data = part(100 * len(paths) + number).replace(b'"isSidechain":false', b'"isSidechain":true')
        size += _write(folder / name, data[: data.rfind(b"\n", 0, 500_000) + 1] or data)
    last = str(uuid.UUID(int=0))
    output = b"".join(path.read_bytes() for path in paths[:60]).decode(errors="replace")[:13_900_000]
    result = [{"type": "tool_result", "tool_use_id": "toolu_long", "content": output}]
    common = {"sessionId": session, "cwd": corpus.project}
    with (folder / corpus.transcript).open("wb") as file:
        size += file.write(_record("user", result, parentUuid=None, uuid=last, **common))
        parts = map(part, count())
        while size < 2e9:
            data = next(parts).replace(b'"parentUuid":null', b'"parentUuid":"%b"' % last.encode(), 1)
            last = [last, *map(bytes.decode, re.findall(rb'"uuid":"([0-9a-f-]{36})"', data))][-1]
            size += file.write(data)
    return corpus.transcript


def _renumbered(data, number):
    """Every id made new, so that no tool takes the copy for the original."""
    data = UUID_MIDDLE.sub(b"-%04x-4000-8000-" % number, data)
    return data.replace(b"toolu_01", b"toolu_%03d" % number).replace(b"msg_01", b"msg_%03d" % number)


def _record(role, content, **fields):
    record = {"type": role, **fields, "message": {"role": role, "content": content}}
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(data)


def _transcripts(folder):
    return sorted(folder.glob("projects/*/*.jsonl"))


def _files(folder):
    return [path for path in (folder / "projects").rglob("*") if path.is_file()]


MAKERS = {"small": _small, "corpus": _corpus, "tenfold": _tenfold, "one-turn": _one_turn, "tiny": _tiny, "huge": _huge}
