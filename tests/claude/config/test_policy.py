import json
import os
import plistlib
import pwd

import pytest

from archive.claude.config import policy
from archive.claude.config.policy import Policy, read_policy
from archive.system.dirs import pretty

DAYS, DISABLE, MANAGED_ONLY = "cleanupPeriodDays", "disableAllHooks", "allowManagedHooksOnly"
PLUGINS_ONLY = "strictPluginOnlyCustomization"
STRONGEST_FIRST = {
    "server": ".claude/remote-settings.json",
    "account profile": f"profiles/{pwd.getpwuid(os.getuid()).pw_name}/com.anthropic.claudecode.plist",
    "device profile": "profiles/com.anthropic.claudecode.plist",
    "late drop-in": "managed/managed-settings.d/20-team.json",
    "early drop-in": "managed/managed-settings.d/10-site.json",
    "managed": "managed/managed-settings.json",
    "local": "project/.claude/settings.local.json",
    "shared": "project/.claude/settings.json",
    "user": ".claude/settings.json",
}


@pytest.fixture
def write(home, monkeypatch):
    monkeypatch.setattr(policy, "MANAGED", home / "managed")
    monkeypatch.setattr(policy, "PROFILES", home / "profiles")

    def write(level, values):
        path = home / STRONGEST_FIRST.get(level, level)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(values, dict):
            values = plistlib.dumps(values) if path.suffix == ".plist" else json.dumps(values).encode()
        path.write_bytes(values)
        return path

    return write


@pytest.fixture
def read(home, write):
    return lambda: read_policy(home / ".claude", home / "project")


def test_without_settings_the_cleanup_comes_after_thirty_days(read):
    assert read() == Policy(30, None, None)


def test_each_level_overrides_the_weaker_ones(write, read):
    for days, level in enumerate(reversed(STRONGEST_FIRST), start=1):
        path = write(level, {DAYS: days})
        assert read() == Policy(days, path, None)


def test_a_project_counts_only_when_it_is_named(home, write):
    write("shared", {DAYS: 7, DISABLE: True})
    path = write("user", b'\xef\xbb\xbf{\r\n"cleanupPeriodDays": 365.0}')
    assert read_policy(home / ".claude") == Policy(365, path, None)


@pytest.mark.parametrize("level", STRONGEST_FIRST)
def test_any_level_can_disable_the_hooks(write, read, level):
    path = write(level, {DISABLE: True})
    assert f'"{DISABLE}" is set in {pretty(path)}' in read().blocked


@pytest.mark.parametrize(
    ("off", "on", "blocked"),
    [
        ("user", "local", False),
        ("shared", "local", False),
        ("user", "shared", True),
        ("shared", "user", True),
        ("managed", "local", True),
    ],
)
def test_who_can_turn_the_hooks_on_again(write, read, off, on, blocked):
    write(off, {DISABLE: True})
    write(on, {DISABLE: False})
    assert bool(read().blocked) == blocked


def test_only_managed_settings_can_allow_managed_hooks_alone(write, read):
    write("user", {MANAGED_ONLY: True})
    write("managed/managed-settings.d/.hidden.json", {MANAGED_ONLY: True})
    assert read().blocked is None
    path = write("early drop-in", {MANAGED_ONLY: True})
    assert f'"{MANAGED_ONLY}" is set in {pretty(path)}' in read().blocked


def test_the_strongest_managed_source_stands_alone_unless_it_asks_to_merge(write, read):
    write("managed", {DISABLE: True})
    write("server", {"model": "opus"})
    assert read().blocked is None
    write("server", {"managedSourcesBehavior": "merge"})
    assert DISABLE in read().blocked


@pytest.mark.parametrize(
    ("values", "named"),
    [
        *(({DAYS: days}, DAYS) for days in (0, -1, "30", 1.5, None, True, 1e30, [])),
        ({DAYS: 90, DISABLE: "false"}, DISABLE),
        (b'{"cleanupPeriodDays": 1e999}', DAYS),
        (b'{"cleanupPeriodDays": 90,\n oops}', "line 2"),
        (b"\xff\xfe{", "not valid JSON"),
    ],
)
def test_a_bad_value_voids_the_file_that_holds_our_hooks(write, read, values, named):
    path = write("user", values)
    found = read()
    assert (found.cleanup_days, found.cleanup_source) == (30, None)
    assert pretty(path) in found.blocked
    assert named in found.blocked


@pytest.mark.parametrize("level", list(STRONGEST_FIRST)[:-1])
@pytest.mark.parametrize("content", [b"<?xml broken", b"[]", plistlib.dumps([]), {DAYS: 0}])
def test_another_bad_file_is_skipped(write, read, level, content):
    write(level, content)
    path = write("user", {DAYS: 90})
    assert read() == Policy(90, path, None)


@pytest.mark.parametrize(
    ("value", "blocked"),
    [(True, True), (["hooks"], True), ("yes", True), (["skills", "mcp"], False), (False, False), (None, False)],
)
def test_a_policy_of_plugins_only_stops_the_hooks(write, read, value, blocked):
    write("user", {PLUGINS_ONLY: True})  # it counts only in managed settings
    path = write("managed", {PLUGINS_ONLY: value})
    assert read().blocked == (
        f'"{PLUGINS_ONLY}" is set in {pretty(path)}, so Claude Code does not run our hooks.' if blocked else None
    )


@pytest.mark.parametrize("key", [DISABLE, MANAGED_ONLY])
def test_an_invalid_switch_in_managed_settings_counts_as_true(write, read, key):
    write("managed", {key: "x"})
    assert key in read().blocked


@pytest.mark.parametrize("name", ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"])
def test_bare_and_safe_mode_stop_the_hooks(write, read, monkeypatch, name):
    monkeypatch.setenv(name, "0")
    assert read().blocked is None
    monkeypatch.setenv(name, "On")
    assert f"{name} is set in the environment" in read().blocked
    path = write("user", {"env": {name: 1}})
    assert f"{name} is set in {pretty(path)}" in read().blocked


def test_a_value_that_a_newer_client_has_been_seen_to_accept_is_no_problem(home, write):
    path = write("user", {DAYS: 90, "permissions": {"defaultMode": "next year's mode"}})
    written = path.stat().st_ctime
    assert "permissions.defaultMode" in read_policy(home / ".claude", last_startup=written - 1).blocked
    assert read_policy(home / ".claude", last_startup=written + 1) == Policy(90, path, None)
