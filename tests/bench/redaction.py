"""Prints the redaction engine's figures: python tests/bench/redaction.py [--show]

It needs the outside data in ../shared. With `kingfisher` on the PATH, that is timed on the same files.
The figures on other people's source code and test examples come from redaction_outside.py.
"""

import json
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from base64 import b64encode, urlsafe_b64encode
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import zstandard

from archive.redact.markers import behind_markers
from archive.redact.redactor import Redactor
from archive.redact.rules.families import FAMILIES

SHARED = Path(__file__).resolve().parents[3] / "shared"
SEEDS = range(9001, 9006)
TRIGGERS = ["password=", 'token: "', "sk-ant-api03-", "Bearer ", "://a:", "eyJ", "%3D", "PRIVATE KEY-----", "AKIA"]


def sessions(folder):
    found = defaultdict(dict)
    for path in sorted(folder.rglob("*"), key=lambda path: len(path.parts)):
        if path.is_file():
            name = path.relative_to(folder).as_posix()
            found[tuple(name.removesuffix(".jsonl").split("/")[:3])][name] = path.read_bytes()
    return list(found.values())


def redacted(redactor, files):
    session = redactor.session()
    for name, data in files.items():
        session.scan(name, [data])
    return {name: b"".join(session.apply(name, [data])) for name, data in files.items()}


def timed(work):
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def kit(scratch):
    totals = Counter()
    for seed in SEEDS:
        planted, scripts = scratch / str(seed), SHARED / "redaction-bench"
        plant = [sys.executable, scripts / "plant.py", "--seed", str(seed), "--out", planted]
        subprocess.run(plant, check=True, capture_output=True)
        redactor = Redactor()
        for files in sessions(planted / "config"):
            for name, data in redacted(redactor, files).items():
                (planted / "config" / name).write_bytes(data)
        scoring = [sys.executable, scripts / "score.py", planted / "truth.json", planted / "config", "--json"]
        score = json.loads(subprocess.run(scoring, capture_output=True).stdout)
        totals.update(removed=score["recall"]["ok"], secrets=score["recall"]["of"])
        totals.update(kept=score["decoys_kept"]["ok"], decoys=score["decoys_kept"]["of"])
        totals.update(damaged=sum(score["damage"].values()))
    print("secrets removed      {removed} of {secrets}\nlook-alikes kept     {kept} of {decoys}".format_map(totals))
    print(f"lines damaged        {totals['damaged']}")


def corpus(scratch):
    folder = scratch / "corpus"
    with zstandard.open(SHARED / "corpus/corpus.tar.zst") as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
        tar.extractall(folder, filter="data")
    everything = sessions(folder)
    megabytes = sum(len(data) for files in everything for data in files.values()) / 1e6
    redactor = Redactor()
    # One run only: a second would find the answers of the first in the engine's caches.
    results, seconds = timed(lambda: [redacted(redactor, files) for files in everything])
    removed = {
        behind
        for before, after in zip(everything, results, strict=True)
        for name in before
        if before[name] != after[name]
        for lines in zip(after[name].split(b"\n"), before[name].split(b"\n"), strict=True)
        if lines[0] != lines[1]
        for behind in behind_markers(*lines)
    }
    print(f"removed from corpus  {len(removed)} distinct values")
    if "--show" in sys.argv:
        print(*sorted(removed), sep="\n")
    print(f"speed on corpus      {megabytes / seconds:.0f} MB per CPU second")
    if shutil.which("kingfisher"):
        print(f"kingfisher           {megabytes / min(kingfisher(folder, scratch) for _ in range(2)):.0f}")


def kingfisher(folder, home):
    """Its CPU seconds. It keeps its compiled rules, so a second run is the fair one."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [shutil.which("kingfisher"), "--no-update-check", "scan", "--no-validate", folder]
    subprocess.run(command, capture_output=True, env={"HOME": str(home)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds_for(text):
    files, redactor = {"a.jsonl": json.dumps({"text": text}).encode() + b"\n"}, Redactor()
    return timed(lambda: redacted(redactor, files))[1]


def dense():
    """Text in which nearly every line holds a secret, or might."""
    rng = Random(0)

    def encoded(data):
        return urlsafe_b64encode(data).decode().rstrip("=")

    def jwt():
        claims = json.dumps({"sub": rng.randbytes(8).hex(), "iat": rng.randrange(2**31)}).encode()
        return ".".join(map(encoded, (b'{"alg":"HS256","typ":"JWT"}', claims, rng.randbytes(32))))

    prose = (Path(__file__).parents[2] / "docs/security.md").read_bytes()
    lines = {
        "a log full of JWTs": lambda: f"10:00:00 INFO GET /api/items Authorization: Bearer {jwt()} status=200",
        "JSON full of tokens": lambda: json.dumps(
            {"id": rng.randrange(10**6), "user": "kim", "access_token": encoded(rng.randbytes(30)), "expires_in": 3600}
        ),
        "nothing but tokens": lambda: json.dumps({"token": encoded(rng.randbytes(24))}),
        "base64 of text": lambda: b64encode(rng.randbytes(4).hex().encode() + prose).decode(),
    }
    for name, line in lines.items():
        text = "\n".join(line() for _ in range(2_000_000 // len(line())))
        print(f"{name:<20} {seconds_for(text) / len(text) * 1e6:.2f} CPU seconds per MB")


def memory():
    """What redaction adds to the peak memory of a process that holds the line."""
    files, redactor = {"a.jsonl": b'{"text":"%b"}\n' % (b"password=Walrus1987 " * 2_500_000)}, Redactor()
    session = redactor.session()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    session.scan("a.jsonl", files.values())
    for _ in session.apply("a.jsonl", files.values()):
        pass
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"one secret, 50 MB    {grown / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB of memory")


def hostile():
    rng, unit = Random(0), " ".join(TRIGGERS)
    lines = {
        "triggers, repeated": ((12.5, 25, 50), lambda size: unit * (size // len(unit))),
        "triggers, shuffled": ((0.5, 1, 2), lambda size: "".join(rng.choices(TRIGGERS, k=size // 7))[:size]),
        "one short prefix": ((2, 4, 8), lambda size: "re_" * (size // 3)),
        "one secret, repeated": ((2, 4, 8), lambda size: "password=Walrus1987 " * (size // 20)),
        "distinct secrets": (
            (1, 2, 4),
            lambda size: "".join(f"PASSWORD={rng.randbytes(15).hex()} " for _ in range(size // 40)),
        ),
    }
    for name, (sizes, make) in lines.items():
        print(f"{name:<20}", ", ".join(f"{size} MB in {seconds_for(make(int(size * 1e6))):.1f} s" for size in sizes))


if __name__ == "__main__":
    print(f"families             {len({family.kind for family in FAMILIES})}")
    print(f"compiling the rules  {timed(Redactor)[1] * 1000:.0f} ms")
    memory()  # first, while the process is small
    with tempfile.TemporaryDirectory() as scratch:
        kit(Path(scratch))
        corpus(Path(scratch))
    dense()
    hostile()
