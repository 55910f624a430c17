"""What a valid setting looks like, and what to say of one that is not."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from archive.errors import ArchiveError, UsageError
from archive.settings import PREFIX, Settings, default_dir, is_remote
from archive.system.dirs import absolute, pretty
from archive.units import parse_age, parse_size


def _limit(value: object, parse: Callable[[str], int]) -> int | None:
    if str(value).strip().lower() in ("forever", "for ever", "unlimited"):
        return None
    try:
        return parse(str(value))
    except UsageError as error:
        raise ValueError(str(error)) from None


def _full_path(text: str) -> str:
    """The worker runs from any folder, so a relative path would mean a different place each time."""
    path = os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", "~", text.strip()))
    if not path.startswith(("/", "*")):
        raise ValueError("Give a full path, one that begins with / or ~.")
    return os.path.normpath(path)


class Schema(BaseSettings, Settings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, enable_decoding=False, validate_default=False
    )

    # Pydantic inherits a dataclass's plain defaults, but not its factories.
    dir: Path = Field(default_factory=default_dir)
    rules: Mapping[str, str] = Field(default_factory=dict)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @field_validator("keep", mode="before")
    @classmethod
    def _age(cls, value: object) -> int | None:
        return _limit(value, parse_age)

    @field_validator("max_size", mode="before")
    @classmethod
    def _size(cls, value: object) -> int | None:
        return _limit(value, parse_size)

    @field_validator("exclude", "sources", "allow", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        if isinstance(value, str):
            return json.loads(value) if value.replace(" ", "").startswith(('["', "[]")) else [value]
        return value

    @field_validator("rules", mode="before")
    @classmethod
    def _table(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("rules")
    @classmethod
    def _no_stray_setting(cls, rules: dict[str, str]) -> dict[str, str]:
        if strays := rules.keys() & cls.model_fields:
            raise ValueError(f"`{min(strays)}` is a setting, not a rule. Move it above the [rules] line.")
        return rules

    @field_validator("exclude")
    @classmethod
    def _projects(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_full_path, paths))

    @field_validator("sources")
    @classmethod
    def _claude_folders(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if any(each.strip().startswith("*") for each in patterns):
            raise ValueError("Give a full path, one that begins with / or ~.")
        if any("**" in each for each in patterns):
            raise ValueError("`**` is not supported. Write one `*` for each level of folders.")
        return tuple(map(_full_path, patterns))

    @field_validator("mirror")
    @classmethod
    def _remote_or_folder(cls, text: str) -> str:
        if not (address := text.strip()) or is_remote(address):
            return address
        if not (path := _full_path(address)).startswith("/"):
            raise ValueError("Give a full path, or an rclone remote such as s3:bucket/claude.")
        return path

    @field_validator("dir")
    @classmethod
    def _folder(cls, path: Path) -> Path:
        return absolute(path if os.environ.get(f"{PREFIX}DIR") else _full_path(str(path)))


def validate(text: str, file: Path) -> Settings:
    try:
        given: dict[str, Any] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ArchiveError(
            f"{pretty(file)} is not valid TOML: {error}.",
            """Correct that line. Put text in straight quotes, as in keep = "90d", and a pattern in single quotes.""",
        ) from None
    for key in given.keys() - Schema.model_fields:
        guess = difflib.get_close_matches(key.lower(), Schema.model_fields, 1)
        hint = f"Did you mean `{guess[0]}`?" if guess else f"The settings are {', '.join(Schema.model_fields)}."
        raise ArchiveError(f"{pretty(file)} has an unknown setting, {key!r}.", hint)
    for key in {name.removeprefix(PREFIX).lower() for name in os.environ if name.startswith(PREFIX)}:
        if key not in Schema.model_fields and (guess := difflib.get_close_matches(key, Schema.model_fields, 1, 0.75)):
            raise ArchiveError(f"{PREFIX}{key.upper()} is not a setting.", f"Did you mean {PREFIX}{guess[0].upper()}?")
    try:
        return Settings(**dict(Schema(**given)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        variable = PREFIX + key.upper()
        where = variable if os.environ.get(variable) else f"`{key}` in {pretty(file)}"
        raise ArchiveError(f"{where} is invalid:", fault["msg"].removeprefix("Value error, ")) from None
