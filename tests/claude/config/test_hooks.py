import json
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.claude.config.hooks import add_hooks, installed_commands, remove_hooks
from archive.errors import ArchiveError
from archive.system.dirs import pretty

COMMAND = "exec '/env/bin/python' -I -S '/env/hook/__main__.py' '/home/zoë/.config/claude-code-archive'"
EARLIER = COMMAND.replace("/env", "/old")
OURS = {"type": "command", "command": COMMAND, "timeout": 10}
THEIRS = {"type": "command", "command": "say 'done ✓'"}
BOTH = {"SessionEnd": COMMAND, "SessionStart": COMMAND}

USUAL = """\
{
  "zebra": "日本語 \\u00e9 \\ud83d \\/ \u2028 } ] \\" ",
  "permissions": {"allow": ["Bash(ls:*)", "Read"], "deny": []},
  "hooks": {
    "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
    "SessionEnd": [
      {
        "hooks": [{"type": "command", "command": "other/hook/__main__.py"}]
      }
    ]
  },
  "numbers": [1.0, 1e3, -0, 0.10, 12345678901234567890123, 1E400]
}
"""
SAVED = {
    "usual": USUAL.encode(),
    "bom": USUAL.encode("utf-8-sig"),
    "utf-16": USUAL.encode("utf-16"),
    "crlf": USUAL.replace("\n", "\r\n").encode(),
    "tabs": USUAL.replace("  ", "\t").encode(),
    "no final newline": USUAL.strip().encode(),
    "blank lines around": f"\n\n{USUAL}\n\n".encode(),
    "one line": b'{"model":"opus","hooks":{"Stop":[]}}',
    "latin-1": b'{\n  "name": "Zo\xeb"\n}\n',
    "no settings": b"{}\n",
    "a repeated key": b'{"hooks": {"Stop": []}, "hooks": {"PreCompact": []}}',
    "malformed entries": b'{"hooks": {"Stop": 5, "SessionEnd": [null, {"hooks": [7, {"command": 1}]}, {}]}}',
}


@pytest.fixture
def claude(home):
    (home / ".claude").mkdir()
    return home / ".claude"


@pytest.fixture
def settings(claude):
    return claude / "settings.json"


def hooks_in(settings):
    return json.loads(settings.read_bytes())["hooks"]


@pytest.mark.parametrize("content", [None, b"", b" \r\n", b"\xef\xbb\xbf"])
def test_absent_or_empty_settings_get_both_hooks(claude, settings, content):
    if content is not None:
        settings.write_bytes(content)
    assert add_hooks(claude, COMMAND)
    assert hooks_in(settings) == {"SessionEnd": [{"hooks": [OURS]}], "SessionStart": [{"hooks": [OURS]}]}


def test_a_missing_folder_is_made_private(home):
    add_hooks(home / "new", COMMAND)
    assert stat.S_IMODE((home / "new/settings.json").stat().st_mode) == 0o600


@pytest.mark.parametrize("original", SAVED.values(), ids=SAVED)
def test_hooks_are_added_once_and_removal_gives_back_the_same_bytes(claude, settings, original):
    settings.write_bytes(original)
    assert installed_commands(claude) == {}
    assert not remove_hooks(claude)

    assert add_hooks(claude, COMMAND)
    written = settings.stat().st_ino
    assert not add_hooks(claude, COMMAND)
    assert settings.stat().st_ino == written
    assert installed_commands(claude) == BOTH
    remaining = iter(settings.read_bytes())
    assert all(byte in remaining for byte in original), "something was taken out or changed"

    assert remove_hooks(claude)
    assert settings.read_bytes() == original


@pytest.mark.parametrize("indent", [2, 4, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("hooks", [None, {}, {"SessionEnd": []}, {"SessionStart": [{"hooks": [THEIRS]}]}])
def test_the_addition_is_laid_out_like_the_rest(claude, settings, indent, newline, hooks):
    def spell(values):
        return json.dumps(values, indent=indent, ensure_ascii=False).replace("\n", newline).encode()

    settings.write_bytes(spell({"model": "opus"} | ({} if hooks is None else {"hooks": hooks})))
    add_hooks(claude, COMMAND)
    assert settings.read_bytes() == spell(json.loads(settings.read_bytes()))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text().filter("hooks".__ne__), VALUES), st.sampled_from([None, 0, 2]))
def test_any_other_settings_survive(tmp_path_factory, values, indent):
    settings = tmp_path_factory.mktemp("claude") / "settings.json"
    original = json.dumps(values, indent=indent, ensure_ascii=False).encode()
    settings.write_bytes(original)
    add_hooks(settings.parent, COMMAND)
    assert json.loads(settings.read_bytes()) == values | {"hooks": hooks_in(settings)}
    remove_hooks(settings.parent)
    assert settings.read_bytes() == original


@pytest.mark.parametrize(
    "groups",
    [
        [{"hooks": [OURS | {"command": EARLIER}]}],
        [{"hooks": [OURS | {"async": True}]}],
        [{"hooks": [OURS]}, {"hooks": [OURS]}],
        [{"matcher": "logout", "hooks": [OURS]}],
        [{"matcher": "", "hooks": [OURS, OURS]}],
    ],
)
def test_an_earlier_or_altered_entry_is_replaced_where_it_stands(claude, settings, groups):
    settings.write_text(json.dumps({"hooks": {"SessionEnd": groups, "Stop": []}, "model": "opus"}))
    assert add_hooks(claude, COMMAND)
    assert list(hooks_in(settings)) == ["SessionEnd", "Stop", "SessionStart"]
    assert hooks_in(settings)["SessionEnd"] == [{"hooks": [OURS]}]


@pytest.mark.parametrize("group", [[OURS, THEIRS], [THEIRS, OURS], [OURS, THEIRS, OURS]])
def test_removal_spares_other_hooks_in_the_same_group(claude, settings, group):
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [OURS]}], "SessionEnd": [{"hooks": group}]}}))
    assert installed_commands(claude) == {"SessionEnd": COMMAND}
    assert remove_hooks(claude)
    assert hooks_in(settings) == {"SessionEnd": [{"hooks": [THEIRS]}]}


@pytest.mark.parametrize(
    "group",
    [
        {"matcher": "logout", "hooks": [OURS]},
        {"hooks": [OURS | {"timeout": "10"}]},
        {"hooks": [OURS | {"args": []}]},
        {"hooks": [{"command": COMMAND}]},
    ],
)
def test_an_entry_that_was_edited_so_that_it_does_not_always_run_is_not_installed(claude, settings, group):
    settings.write_text(json.dumps({"hooks": {"SessionEnd": [group]}}))
    assert installed_commands(claude) == {}
    add_hooks(claude, COMMAND)
    assert installed_commands(claude) == BOTH


def test_removal_makes_no_file(claude, settings):
    assert not remove_hooks(claude)
    assert not settings.exists()


def test_a_link_and_the_mode_of_its_target_stay(home, claude, settings):
    target = home / "dotfiles.json"
    target.write_text(USUAL)
    target.chmod(0o664)
    settings.symlink_to("../dotfiles.json")
    add_hooks(claude, COMMAND)
    assert str(settings.readlink()) == "../dotfiles.json"
    assert stat.S_IMODE(target.stat().st_mode) == 0o664
    assert installed_commands(claude) == BOTH


def test_a_dangling_link_gets_its_target(home, claude, settings):
    settings.symlink_to(home / "dotfiles/claude.json")
    add_hooks(claude, COMMAND)
    assert settings.is_symlink()
    assert installed_commands(claude) == BOTH


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', "line 3"),
        ('{\n  // mine\n  "a": 1\n}', "line 2"),
        ('{\n  "a": [1,]\n}', "line 2"),
        ('{\n  "a": 1,\n  "b": NaN\n}', "line 3"),
        ("{}\n{}", "line 2"),
        ("\n[]", "line 2"),
        pytest.param("[" * 200_000, "not valid JSON", id="deep"),
        ('{"hooks": []}', '"hooks" is not an object'),
        ('{"hooks": null}', '"hooks" is not an object'),
        ('{"hooks": {"SessionStart": {}}}', '"SessionStart" is not a list'),
    ],
)
def test_a_bad_file_is_untouched_and_the_fault_is_named(claude, settings, content, named):
    settings.write_text(content)
    with pytest.raises(ArchiveError, match=named) as caught:
        add_hooks(claude, COMMAND)
    assert pretty(settings) in caught.value.cause
    assert settings.read_text() == content
    assert installed_commands(claude) == {}


def test_a_read_only_file_is_untouched_and_the_entry_to_add_is_printed(claude, settings):
    settings.write_text("{}")
    settings.chmod(0o444)
    with pytest.raises(ArchiveError, match="read-only") as caught:
        add_hooks(claude, COMMAND)
    assert settings.read_text() == "{}"

    settings.chmod(0o644)
    settings.write_text(caught.value.remedy.partition("\n")[2])
    settings.chmod(0o444)
    assert not add_hooks(claude, COMMAND)
    with pytest.raises(ArchiveError, match="read-only"):
        remove_hooks(claude)


@pytest.mark.parametrize("make", [lambda path: path.mkdir(), lambda path: path.symlink_to(path)])
def test_what_is_not_a_file_is_named(claude, settings, make):
    make(settings)
    with pytest.raises(ArchiveError, match="cannot be read"):
        add_hooks(claude, COMMAND)
