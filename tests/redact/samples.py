"""Made-up secrets, assembled at run time, and the ways in which a transcript holds text."""

import base64
import json
import re
import string
import uuid
from pathlib import Path
from urllib.parse import quote

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "b": ALNUM + "+/",
    "d": string.digits,
    "h": string.digits + "abcdef",
    "H": string.digits + "ABCDEF",
    "k": string.ascii_uppercase + "234567",
    "l": string.ascii_lowercase + string.digits,
    "s": ALNUM + "!#%*+-^_~@$&",
    "u": ALNUM + "-_",
    "U": string.ascii_uppercase + string.digits,
}
WORDS = """walrus biscuit monsoon pretzel glacier saxophone lantern quokka mustard volcano origami paprika trombone
    kayak penguin marmalade nebula tundra waffle zephyr hedgehog cinnamon jigsaw rhubarb phoenix liverpool"""
TRANSCRIPT = "projects/-work/5d1c2a7e-0b3f-4c88-9a41-7e6f2d9b0c13.jsonl"


def fill(template, rng):
    """Each <a40> becomes 40 characters of that alphabet, and each <uuid> a uuid."""
    template = re.sub("<uuid>", lambda _: str(uuid.UUID(int=rng.getrandbits(128), version=4)), template)
    slot = rf"<([{''.join(ALPHABETS)}])(\d+)>"
    return re.sub(slot, lambda m: "".join(rng.choices(ALPHABETS[m[1]], k=int(m[2]))), template)


def password(rng):
    a, b, c = rng.sample(WORDS.split(), 3)
    number, sign = rng.randrange(10, 2030), rng.choice("!@#$*")
    leet = (a.title() + b).translate(str.maketrans("aeio", "4310"))
    chosen = [
        f"{a.title()}{number}{sign}",
        f"{a.title()}{sign}{number}",
        f"{a.title()}{b.title()}{number}",
        f"{a}{number}",
        f"{a}_{b}_{number}",
        f"{a.title()}-{b.title()}-{number}",
        f"{a.title()}.{b}{number}",
        f"{a.title()}ü{b}{number}",
        f"{a}-{b}-{c}",
        leet + sign,
    ]
    return fill(rng.choice([*chosen, "<a12>", "<a16>", "<a24>", "<a1><s18><a1>", "<h24>"]), rng)


def token(rng):
    return fill(rng.choice(["<h32>", "<h64>", "<a24>", "<a40>", "<a1><u42>", "<b43>=", "<l32>", "<uuid>"]), rng)


def example(family, anchor, rng):
    template = family.example.replace("|", anchor) if family.head else anchor + family.example
    return fill(template, rng)


def cases(name):
    """The cases in a file beside this one: one a line, with ⏎ for a line break."""
    lines = (Path(__file__).parent / name).read_text().split("\n")
    return [
        line.replace("⏎", "\n").replace("␛", "\x1b").replace("⇥", "\t") for line in lines if line and line[:2] != "##"
    ]


def planted(case, rng):
    """A case's text and its secret, which stands in angle quotes: P is a password, T a token, all else a template."""
    before, slot, after = re.split("[‹›]", case)
    secret = {"P": password, "T": token}.get(slot, lambda rng: fill(slot, rng))(rng)
    return fill(before, rng) + secret + fill(after, rng), secret


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def record(content):
    message = {"role": "user", "content": content}
    fields = {"parentUuid": None, "type": "user", "message": message, "uuid": str(uuid.UUID(int=7**45))}
    return compact(fields).encode() + b"\n"


def numbered(text, gutter):
    return "\n".join(gutter.format(number) + line for number, line in enumerate(text.split("\n"), 8))


# Each makes a file's name and bytes from a text.
WRAPPINGS = {
    "prompt": lambda text: (TRANSCRIPT, record(text)),
    "output": lambda text: (TRANSCRIPT, record(f"$ ./run\r\n{text}\r\ndone\r\n")),
    "read": lambda text: (TRANSCRIPT, record(numbered(text, "{:6}→"))),
    "diff": lambda text: (TRANSCRIPT, record(numbered(text, "+"))),
    "grep": lambda text: (TRANSCRIPT, record(numbered(text, "deploy/app.conf:{}:"))),
    "patch": lambda text: (TRANSCRIPT, record([{"lines": numbered(text, "-").split("\n")}])),
    "nested": lambda text: (TRANSCRIPT, record(json.dumps({"body": json.dumps({"log": text})}))),
    "coloured": lambda text: (TRANSCRIPT, record(f"\x1b[1;32m{text}\x1b[0m")),
    "side file": lambda text: ("projects/-work/id/tool-results/a.txt", f"start\n{text}\nend\n".encode()),
}
ENCODINGS = {
    "percent": lambda text: quote(text, safe=""),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base64 in lines": lambda text: base64.encodebytes(text.encode()).decode(),
}


def redacted(redactor, files):
    session = redactor.session()
    for name, data in files.items():
        session.scan(name, [data])
    return {name: b"".join(session.apply(name, [data])) for name, data in files.items()}


def leaks(secret, data):
    """Whether eight characters in a row of the secret, or all of a shorter one, are left."""
    text = re.sub(r"\\+u00fc", "ü", data.decode())
    return any(secret[at : at + 8] in text for at in range(max(len(secret) - 7, 1)))
