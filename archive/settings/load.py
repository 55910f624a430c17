"""Read the settings. They are validated only when they have changed, because pydantic is slow to import."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from archive import __version__
from archive.settings import PASSPHRASE_VARIABLE, PREFIX, Settings, default_dir
from archive.settings.file import read_text
from archive.system import durable
from archive.system.dirs import absolute, cache_folder


def load_settings(file: Path) -> Settings:
    text = read_text(file)
    variables = {name: value for name, value in os.environ.items() if name.startswith(PREFIX) and value}
    variables.pop(PASSPHRASE_VARIABLE, None)
    if not variables and all(line.strip()[:1] in ("", "#") for line in text.split("\n")):
        return Settings()
    place = absolute(variables.get(f"{PREFIX}DIR") or default_dir())
    given = ascii((__version__, text, sorted(variables.items()), place, Path.home()))
    cache = cache_folder() / "settings.json"
    with suppress(OSError, ValueError):
        checked, settings = msgspec.json.decode(cache.read_bytes(), type=tuple[str, Settings], dec_hook=_path)
        if checked == given:
            return settings
    from archive.settings.schema import validate

    settings = validate(text, file)
    with suppress(OSError, ValueError):
        durable.write_file(cache, msgspec.json.encode((given, settings), enc_hook=str))
    return settings


def _path(_kind: type, text: str) -> Path:
    return Path(text)
