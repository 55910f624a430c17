"""Settings that make Claude Code ignore their whole file, and similar ones that do not.

tests/test_real_client.py checks both lists against the client.
"""

COMMAND = {"type": "command", "command": "true"}

REJECTED = [
    ({"model": None}, "model"),
    ({"includeCoAuthoredBy": "false"}, "includeCoAuthoredBy"),
    ({"env": ["A=1"]}, "env"),
    ({"permissions": {"allow": "Read"}}, "permissions.allow"),
    ({"permissions": {"defaultMode": "bypass"}}, "permissions.defaultMode"),
    ({"permissions": {"additionalDirectories": [5]}}, "permissions.additionalDirectories.0"),
    ({"attribution": {"commit": False}}, "attribution.commit"),
    ({"attribution": "none"}, "attribution"),
    ({"statusLine": {"command": "true"}}, "statusLine.type"),
    ({"enabledPlugins": {"a@b": "true"}}, "enabledPlugins.a@b"),
    ({"skillOverrides": {"a": "never"}}, "skillOverrides.a"),
    ({"sandbox": {"network": {"allowedDomains": "example.com"}}}, "sandbox.network.allowedDomains"),
    ({"hooks": {"PreToolUse": [COMMAND]}}, "hooks.PreToolUse.0.hooks"),
    ({"hooks": {"PreToolUse": [{"matcher": {}, "hooks": [COMMAND]}]}}, "hooks.PreToolUse.0.matcher"),
    ({"hooks": {"PreToolUse": [{"hooks": [COMMAND | {"timeout": "5"}]}]}}, "hooks.PreToolUse.0.hooks.0.timeout"),
    ({"hooks": {"PermissionRequest": [{"hooks": [{"type": "agent"}]}]}}, "hooks.PermissionRequest.0.hooks.0.prompt"),
    ({"PreToolUse": [{"hooks": [COMMAND]}]}, "PreToolUse"),
]

ACCEPTED = [
    {"aSettingOfNextYear": 5, "theme": 5, "effortLevel": "extreme"},
    {"env": {"A": 1, "B": None}},
    {"permissions": {"allow": [5, "bash(("], "defaultMode": "manual"}},
    {"attribution": False},
    {"statusLine": COMMAND | {"padding": 0}, "enabledPlugins": {"a@b": True}},
    {"strictPluginOnlyCustomization": True, "allowManagedHooksOnly": True},
    {"hooks": {"Stop": [COMMAND], "NoSuchEvent": 5, "PreToolUse": None}},
    {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [COMMAND, {"type": "prompt", "prompt": "Safe?"}]}]}},
    {"hooks": {"PreToolUse": [{"hooks": [{"type": "mcp_tool", "server": "a", "tool": "b"}]}]}},
    {"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://127.0.0.1/"}]}]}},
]
