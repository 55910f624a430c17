"""The frame of every page: one file, no script, and a policy that lets it load nothing."""

import base64
import hashlib
import html
from functools import cache
from pathlib import Path

from archive.render.code import escaped

CLOSING = "</body>\n</html>\n"


def opening(title: str, facts: list[tuple[str, str]], kind: str) -> str:
    """All up to the end of the header. `kind` is the body's class."""
    style, digest = _style()
    policy = f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    listed = "".join(f"<div><dt>{name}</dt><dd>{escaped(value)}</dd></div>" for name, value in facts)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{html.escape(title)}</title>
<style>{style}</style>
</head>
<body class="{kind}">
<header id="top"><h1>{escaped(title)}</h1><dl>{listed}</dl></header>
"""


def commits(made: list[tuple[str, str]]) -> str:
    rows = "".join(f"<li><code>{escaped(commit[:8])}</code> {escaped(subject)}</li>" for commit, subject in made)
    return rows and f'<ul class="commits">{rows}</ul>'


@cache
def _style() -> tuple[str, str]:
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    return style, base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
