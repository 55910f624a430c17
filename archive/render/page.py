"""The templates of all pages. Every value that they print is escaped, unless it is already `Markup`."""

import base64
import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError

import jinja2
from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.bccache import Bucket
from markupsafe import Markup

from archive import __version__
from archive.render import code, prose, wording
from archive.render.safe_markdown import is_web_link
from archive.render.terminal_text import printable
from archive.system.dirs import cache_folder
from archive.system.durable import write_file
from archive.units import count, local_time

_TEMPLATES = Path(__file__).with_name("templates")


class _CompiledTemplates(BytecodeCache):
    """Compiling the templates takes longer than most exports. A cache that cannot be used is no error."""

    def _file(self, bucket: Bucket) -> Path:
        return cache_folder() / f"template-{__version__}-{jinja2.__version__}-{bucket.key}"

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, ValueError, UnpicklingError):
            bucket.bytecode_from_string(self._file(bucket).read_bytes())

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            write_file(self._file(bucket), bucket.bytecode_to_string())


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        bytecode_cache=_CompiledTemplates(),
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
