"""The templates of all pages. Every value that they print is escaped, unless it is already `Markup`."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from archive.render import code, prose, wording
from archive.render.inert import is_web_link
from archive.render.safe import printable
from archive.units import count, local_time

_TEMPLATES = Path(__file__).with_name("templates")


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    style = (_TEMPLATES / "page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    environment.globals.update(style=Markup(style), style_digest=digest, wording=wording)
    environment.filters.update(
        marked=code.marked,
        code=code.block,
        prose=prose.rendered,
        verbatim=prose.verbatim,
        clipped=wording.clipped,
        relative=wording.relative,
        counted=count,
        local_time=local_time,
    )
    environment.tests.update(web_link=is_web_link)
    return environment
