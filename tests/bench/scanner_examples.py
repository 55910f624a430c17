"""Reads the test examples of two other secret scanners from copies of their repositories, as data."""

import ast
import json
import re
import string
import tomllib
from random import Random
from typing import NamedTuple


class Example(NamedTuple):
    source: str
    text: str
    secret: str = ""  # empty in a negative example


# A value that no one could take for a live secret, and what these scanners report although it is not secret.
DUMMY = re.compile(r"(?i)example|dummy|sample|xxxx|12345|abcde|asdf|deadbeef|gireogi|(.)\1{5}")
NOT_SECRET = re.compile(r"(?i)uuid|nonce|domain|bucket|client.?id|sentry.?dsn|public|app.?id|user.?id|access.?id")
NEGATIVE_SAMPLE = re.compile(r"_(?:n|f|fp|FALSE|filtered)\b|false_pos")


def credsweeper(root):
    """What its own tests expect it to report in the text samples, and each line of its negative samples."""
    code, documents = (json.loads((root / f"tests/data/{name}.json").read_text()) for name in ("output", "doc"))
    reports = code + [report for report in documents if "/doc_" in report["line_data_list"][0]["path"]]
    texts = {}
    for path in sorted((root / "tests/samples").iterdir()):
        data = path.read_bytes()
        if b"\0" not in data and data.decode(errors="ignore").encode() == data:
            texts[path.name] = data.decode()
    seen = set()
    for report in reports:
        place = report["line_data_list"][len(report["line_data_list"]) // 2 if "PEM" in report["rule"] else -1]
        name, value = place["path"].rpartition("/")[2], place["value"]
        if (name, value) in seen or not value or value not in texts.get(name, "") or NEGATIVE_SAMPLE.search(name):
            continue
        seen.add((name, value))
        if not DUMMY.search(value) and not NOT_SECRET.search(report["rule"]):
            # A line is judged alone where it can be, so that another line does not give its value away.
            line = texts[name].split("\n")[place["line_num"] - 1] if "." not in name else ""
            yield Example(name, line if value in line and len(report["line_data_list"]) == 1 else texts[name], value)
    for name in filter(NEGATIVE_SAMPLE.search, texts):
        yield from (Example(name, line) for line in texts[name].split("\n") if line.strip())


_GO_STRING = r'`[^`]*`|"(?:[^"\\\n]|\\.)*"'
_GO_PART = rf"{_GO_STRING}|(?:secrets\.NewSecret|newPlausibleSecret|utils\.(?:Hex|Alpha|Numeric)\w*)\("
_ALPHABETS = {
    "Numeric": "0-9",
    "Hex": "a-f0-9",
    "AlphaNumeric": "a-z0-9",
    "AlphaNumericExtendedShort": "a-z0-9_-",
    "AlphaNumericExtended": "a-z0-9=_-",
    "AlphaNumericExtendedLong": "a-z0-9/=_+-",
}


def gitleaks(root):
    """The true and false positives listed beside each rule. Where it makes up a value from a pattern, so do we."""
    rng = Random(0)
    patterns = {r["id"]: r.get("regex") for r in tomllib.loads((root / "config/gitleaks.toml").read_text())["rules"]}
    for path in sorted((root / "cmd/generate/config/rules").glob("*.go")):
        code = re.sub(rf"({_GO_STRING})|//.*", lambda match: match[1] or "", path.read_text())
        for function in code.split("\nfunc ")[1:]:
            rule = re.search(r'RuleID: +"(.*?)"', function)
            if not rule or not patterns.get(rule[1]):
                continue
            for is_positive, text in _listed(function, rng):
                secret = _reported(patterns[rule[1]], text) if is_positive else ""
                if not is_positive or (secret and not DUMMY.search(secret) and not NOT_SECRET.search(rule[1])):
                    yield Example(rule[1], text, secret)


def _listed(function, rng):
    at, is_positive = 0, None
    while step := re.compile(rf"\b([tf])ps :?=|(GenerateSampleSecrets?)\(|{_GO_PART}").search(function, at):
        at = step.end()
        if step[1]:
            is_positive = step[1] == "t"
        elif is_positive is not None and step[2]:
            name, at = _expression(function, at, rng)
            value, at = _expression(function, at + 1, rng)
            yield is_positive, f'{name}_api_token = "{value}"'
        elif is_positive is not None:
            text, at = _expression(function, step.start(), rng)
            if not function.startswith(":", at):  # the key of a map names the example
                yield is_positive, text


def _expression(code, at, rng):
    """The value of strings and generator calls joined by plus signs, and where they end."""
    value = ""
    while part := re.compile(rf"[\s+]*({_GO_PART})").match(code, at):
        at = part.end()
        if not part[1].endswith("("):
            value += part[1][1:-1] if part[1][0] == "`" else ast.literal_eval(part[1])
            continue
        argument, at = _expression(code, at, rng)
        at += 1
        if not part[1].startswith("utils."):
            value += _matching(re._parser.parse(argument.replace("(?i)", "")), rng)
        elif alphabet := _ALPHABETS.get(part[1][6:-1]):
            value += f"[{alphabet}]{{{argument}}}"
        else:
            value += "-".join(f"[a-f0-9]{{{length}}}" for length in (8, 4, 4, 4, 12))
    return value, at


def _matching(nodes, rng):
    """A random string that a parsed pattern matches."""
    text = ""
    for node in nodes:
        operator, argument = node[0].name, node[1]
        if operator == "MAX_REPEAT":
            text += "".join(_matching(argument[2], rng) for _ in range(max(argument[0], min(argument[1], 32))))
        elif operator in ("SUBPATTERN", "BRANCH"):
            text += _matching(argument[-1] if operator == "SUBPATTERN" else rng.choice(argument[1]), rng)
        elif operator != "AT":
            one = re._compiler.compile(re._parser.SubPattern(nodes.state, [node]))
            text += rng.choice([character for character in string.printable if one.match(character)])
    return text


def _reported(pattern, text):
    """The part of a true positive that its rule reports. Python spells a few things in a pattern differently."""
    pattern = pattern.replace("(?i)", "").replace(r"\z", r"\Z").replace("[[:alnum:]]", "[a-z0-9]")
    match = re.search(pattern, text, re.IGNORECASE)
    reported = max(match.groups(""), key=len, default="") or match[0] if match else ""
    return reported.partition(":")[2] or reported if "--user" in pattern else reported  # without the user's name
