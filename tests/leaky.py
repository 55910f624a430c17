"""Made-up secrets, and Claude Code's files that hold them."""

from random import Random
from string import ascii_letters, digits


def random_text(seed, length):
    return "".join(Random(seed).choices(ascii_letters + digits, k=length))


def stripe_key(seed=0):
    return "sk_" + "live_" + random_text(f"stripe {seed}", 32)


def password(seed=0):
    return f"Vx7{random_text(f'password {seed}', 11)}q"


def type_into_history(machine, text, session="", project="/work/shop", paste=""):
    """Returns the file that holds the paste."""
    name = random_text(paste, 16).lower()
    pasted = {"1": {"id": 1, "type": "text", "contentHash": name}} if paste else {}
    machine.typed(text, session, project, days_ago=0, pastedContents=pasted)
    file = machine.claude / "paste-cache" / f"{name}.txt"
    if paste:
        file.parent.mkdir(exist_ok=True)
        file.write_text(paste)
    return file


def listed(machine, *arguments, **more):
    return machine.run("secrets", "--json", *arguments, **more).json


def holding(machine, *values):
    """The files under Claude Code's folder that hold any of the values."""
    return {path for path, data in machine.live_files().items() if any(each.encode() in data for each in values)}
