import re
from dataclasses import fields

import pytest

from archive.errors import ArchiveError
from archive.settings import Settings
from archive.settings.file import TEMPLATE, save_setting
from archive.settings.load import load_settings


@pytest.fixture
def load(home):
    def load(text):
        (home / "config.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_settings(home / "config.toml")

    return load


@pytest.mark.parametrize(
    "text",
    [
        'dir = "~/box"\nkeep = "90d"\nmax_size = "2GB"\nexclude = ["~/x"]',
        '\ufeffdir = "~/box/"\r\nkeep = "90 days"\r\nmax_size = "2 gb"\r\nexclude = "~/x/"\r\n',
        "dir = '$HOME/box'  # here\nkeep = ' 90 Days '\nmax_size = '2000M'\nexclude = ['${HOME}/x',]",
    ],
)
def test_files_are_read_as_meant(load, home, text):
    assert load(text) == load(text) == Settings(home / "box", (f"{home}/x",), 90 * 86400, 2 * 10**9)


def test_binary_sizes_and_for_ever(load):
    settings = load('max_size = "2 GiB"\nkeep = "forever"')
    assert (settings.max_size, settings.keep) == (2 << 30, None)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('kep = "90d"', "'kep'. Did you mean `keep`"),
        ('max-size = "1GB"', "`max_size`"),
        ('_env_file = ".env"', "unknown setting"),
        ("keep = 0", "`keep`"),
        ("keep = 90", "a unit"),
        ("keep = true", "`keep`"),
        ('keep = "-1d"', "`keep`"),
        ("keep = 90d", "line 1"),
        ("\nkeep = “90d”", "line 2"),
        ('dir = "relative"', "full path"),
        ('dir = ""', "full path"),
        ("exclude = [1]", "`exclude`"),
        ('[rules]\nkeep = "90d"', "above the [rules]"),
        ('keep = "90d"'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(load, text, told):
    with pytest.raises(ArchiveError) as caught:
        load(text)
    assert "config.toml" in str(caught.value) and told in str(caught.value)


def test_variables_override_the_file(load, monkeypatch):
    monkeypatch.setenv("CLAUDE_ARCHIVE_KEEP", "1w")
    monkeypatch.setenv("CLAUDE_ARCHIVE_EXCLUDE", '["/a", "/b"]')
    monkeypatch.setenv("CLAUDE_ARCHIVE_RULES", '{"mine": "x+"}')
    monkeypatch.setenv("CLAUDE_ARCHIVE_DIR", "")
    expected = Settings(exclude=("/a", "/b"), keep=7 * 86400, rules={"mine": "x+"})
    assert load('keep = "1y"') == load("") == expected
    monkeypatch.setenv("CLAUDE_ARCHIVE_MIROR", "s3:b")
    with pytest.raises(ArchiveError, match="mean CLAUDE_ARCHIVE_MIRROR"):
        load("")
    monkeypatch.delenv("CLAUDE_ARCHIVE_MIROR")
    monkeypatch.setenv("CLAUDE_ARCHIVE_KEEP", "0")
    with pytest.raises(ArchiveError, match="CLAUDE_ARCHIVE_KEEP"):
        load("")


def test_the_template_shows_every_setting_validly(load):
    assert load(TEMPLATE) == Settings()
    settings = load(re.sub(r"(?m)^# (?=[\w-]+ = |\[)", "", TEMPLATE))
    assert all(getattr(settings, each.name) != getattr(Settings(), each.name) for each in fields(Settings))


def test_saving_a_setting_keeps_the_rest(load, home):
    load("# mine\n[rules]\nx = 'a+'\n")
    save_setting(home / "config.toml", "mirror", 's3:a "b"')
    assert load_settings(home / "config.toml") == Settings(mirror='s3:a "b"', rules={"x": "a+"})
    assert "# mine" in (home / "config.toml").read_text()


def test_a_saved_setting_takes_the_place_of_its_example(load, home):
    load(TEMPLATE)
    save_setting(home / "config.toml", "mirror", "s3:b")
    text = (home / "config.toml").read_text().replace("# [rules]", "[rules]")
    assert load(text) == Settings(mirror="s3:b") and text.count("mirror =") == 1
