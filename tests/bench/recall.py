"""Prints how often search finds the right session: python tests/bench/recall.py [--locomo FILE] [--ccusage PROGRAM]

It needs the outside data in ../shared. Timings are in the main benchmark, tests/bench/run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import uuid
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import zstandard

SHARED = Path(__file__).resolve().parents[3] / "shared"
PROGRAM = Path(sys.executable).with_name("archive")
TOKENS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
}


def run(home, *command):
    """Runs a command with a throwaway home, and returns what it printed."""
    variables = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "PATH": os.environ["PATH"], "TZ": "UTC"}
    done = subprocess.run(command, env=variables, cwd=home, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode > 1 or b"Error" in done.stderr:
        sys.exit(f"{command}: {done.stderr.decode()}")
    return done.stdout


def write_corpus(claude):
    with zstandard.open(SHARED / "corpus/corpus.tar.zst") as packed, tarfile.open(fileobj=packed, mode="r|") as tar:
        tar.extractall(claude, filter="data")
    return [json.loads(line) for line in (SHARED / "recall-bench/queries.jsonl").read_text().splitlines()]


def write_locomo(claude, file):
    """Each of LoCoMo's ten histories becomes a project. A question is answered by any session that it cites."""
    cases = []
    for number, history in enumerate(json.loads(file.read_bytes())):
        project, talk, ids = f"/locomo/{number}", history["conversation"], {}
        (folder := claude / "projects" / project.replace("/", "-")).mkdir(parents=True)
        for name in filter(re.compile(r"session_\d+").fullmatch, talk):
            ids[name.removeprefix("session_")] = session = str(uuid.uuid5(uuid.NAMESPACE_URL, project + name))
            start = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            with (folder / f"{session}.jsonl").open("w") as transcript:
                for position, turn in enumerate(talk[name]):
                    role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
                    text = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}"
                    record = {
                        "type": role,
                        "uuid": f"{session}-{position}",
                        "sessionId": session,
                        "cwd": project,
                        "timestamp": f"{start + timedelta(seconds=position):%FT%T}.000Z",
                        "message": {"role": role, "content": [{"type": "text", "text": text}]},
                    }
                    print(json.dumps(record), file=transcript)
        for question in history["qa"]:
            if cited := [ids[each] for each in re.findall(r"D(\d+):", " ".join(question["evidence"])) if each in ids]:
                style = f"category {question['category']}"
                cases.append({"style": style, "query": question["question"], "sessions": cited, "project": project})
    return cases


def print_recall(name, home, cases):
    ranks = defaultdict(list)
    for case in cases:
        where = ["--project", case["project"]] if "project" in case else []
        hits = json.loads(run(home, PROGRAM, "search", "--json", *where, "--", case["query"]))
        right = [session in case["sessions"] for session in dict.fromkeys(hit["id"] for hit in hits)]
        for style in ("all", case["style"]):
            ranks[style].append((any(right[:1]), any(right[:5])))
    for style, found in sorted(ranks.items()):
        first, five = (100 * sum(column) / len(found) for column in zip(*found, strict=True))
        print(f"{name:8} {style:12} {len(found):5} queries   first {first:5.1f}%   in the first five {five:5.1f}%")


def print_tokens(home, ccusage):
    ours = json.loads(run(home, PROGRAM, "stats", "--json"))
    theirs = json.loads(run(home, ccusage, "claude", "monthly", "--json", "--offline"))["totals"]
    for name, their_name in TOKENS.items():
        total, other = sum(row[name] for row in ours), theirs[their_name]
        print(f"{name:12} ours {total:13,}   ccusage {other:13,}   difference {100 * (total / other - 1):+.2f}%")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="data/locomo10.json from github.com/snap-research/locomo")
    parser.add_argument("--ccusage", type=Path, help="the ccusage program from npm, to compare token counts with")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only each Nth question of LoCoMo")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "corpus")
        cases = write_corpus(home / ".claude")
        run(home, PROGRAM, "install")
        print_recall("corpus", home, cases)
        if options.ccusage:
            print_tokens(home, options.ccusage.absolute())
            print("Without progress records, which ccusage does not read:")
            write_corpus((home := Path(scratch, "no progress")) / ".claude")
            for file in home.rglob("*.jsonl"):
                file.write_bytes(re.sub(rb'(?m)^.{0,999}"type":"progress".*\n?', b"", file.read_bytes()))
            run(home, PROGRAM, "install")
            print_tokens(home, options.ccusage.absolute())
        if options.locomo:
            home = Path(scratch, "locomo")
            cases = write_locomo(home / ".claude", options.locomo)
            run(home, PROGRAM, "install")
            print_recall("LoCoMo", home, cases[:: options.every])


if __name__ == "__main__":
    main()
