"""Prints redaction's figures on other people's material: python tests/bench/redaction_outside.py FOLDER [--show]

FOLDER holds copies of the repositories `CredSweeper` and `gitleaks`, and any number of source trees in each of
`studied` and `held-back`. With --show it lists the mistakes, except those in `held-back`.
"""

import argparse
import json
import re
import time
from pathlib import Path

from scanner_examples import credsweeper, gitleaks

from archive.redact.redactor import Redactor
from archive.redact.secrets import Confidence

TRANSLATION = re.compile(r"(?i)i18n|l10n|locale|/lang|translation|/values-|messages_")
AUTHENTICATION = re.compile(r"(?i)auth|login|passw|session|token|credential|sign_?in")
# These often hold made-up or real credentials, whose removal is right.
MAY_HOLD_CREDENTIALS = re.compile(r"(?i)test|spec|mock|fixture|example|sample|demo|e2e|suites|docs?/|\.(?:md|adoc|rst)")


def redacted(redactor, text):
    """A text as a tool's result in a transcript, before and after redaction, and the secrets."""
    record = {"type": "user", "message": {"content": [{"type": "tool_result", "content": text}]}}
    data, session = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(), redactor.session()
    session.scan("a.jsonl", [data])
    return data, b"".join(session.apply("a.jsonl", [data])), session.secrets()


def is_removed(secret, before, after):
    """Whether less than half of it is left. A prefix or a host's name may stay."""
    text = json.loads(after)["message"]["content"][0]["content"]
    pieces = [secret[at : at + 6] for at in range(max(len(secret) - 5, 1))]
    return before != after and sum(piece in text for piece in pieces) < len(pieces) / 2


def scanner(redactor, name, examples, show):
    results = {True: [], False: []}
    for example in examples:
        before, after, _ = redacted(redactor, example.text)
        is_right = is_removed(example.secret, before, after) if example.secret else before == after
        results[bool(example.secret)].append(is_right)
        if show and not is_right:
            at = max(example.text.find(example.secret) - 50, 0)
            print("  missed " if example.secret else "  altered", example.source, repr(example.text[at : at + 130]))
    print(f"{name:<12} secrets removed {share(results[True])}, negative examples kept {share(results[False])}")


def trees(redactor, folder, show):
    altered, size, start = {"translation": [], "authentication": [], "other": []}, 0, time.process_time()
    for path in sorted(folder.rglob("*")):
        data = path.read_bytes() if path.is_file() else b""
        if not data or b"\0" in data:
            continue
        name = path.relative_to(folder).as_posix()
        inner = "/" + name.partition("/")[2]
        before, after, secrets = redacted(redactor, data.decode(errors="replace"))
        size += len(data)
        group = "translation" if TRANSLATION.search(inner) else "authentication"
        if MAY_HOLD_CREDENTIALS.search(inner) or not (group == "translation" or AUTHENTICATION.search(inner)):
            group = "other"
        altered[group].append(before != after)
        for secret in secrets if show else ():
            if secret.confidence is not Confidence.VENDOR:
                lead = before[max(secret.offset - 60, 0) : secret.offset].decode(errors="replace")
                print(f"  {group[:5]} {name[-50:]}  {lead}<<{secret.value[:80]}>>")
    print(f"{folder.name:<12} {size / 1e6:.0f} MB in {time.process_time() - start:.0f} CPU s")
    for group, results in altered.items():
        print(f"{'':<12} {group} files altered {share(results)}")


def share(results):
    return f"{sum(results)} of {len(results)} ({sum(results) / max(len(results), 1):.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--only", choices=["scanners", "studied", "held-back"])
    options, redactor = parser.parse_args(), Redactor()
    if options.only in (None, "scanners"):
        scanner(redactor, "CredSweeper", credsweeper(options.folder / "CredSweeper"), options.show)
        scanner(redactor, "gitleaks", gitleaks(options.folder / "gitleaks"), options.show)
    for part in ("studied", "held-back"):
        if options.only in (None, part):
            trees(redactor, options.folder / part, options.show and part == "studied")
