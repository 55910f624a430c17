"""The values that make Claude Code ignore a whole settings file, hooks included.

It does so for a wrong value of most settings that it knows, and skips the rest one by one. This table has the
first kind, as client 2.1.358 treats them; tests/test_real_client.py checks it against the client.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec


class Rejected(NamedTuple):
    setting: str
    expected: str


class ListOf(msgspec.Struct, frozen=True):
    item: "Shape"


class MapOf(msgspec.Struct, frozen=True):
    value: "Shape"


class Object(msgspec.Struct, frozen=True):
    fields: "dict[str, Shape]"
    required: tuple[str, ...] = ()


class Days:
    """A whole number from 1 up."""


# A tuple lists the words that are allowed. A `type` is that of the parsed JSON, in which every number is a float.
Shape = type | tuple[str, ...] | ListOf | MapOf | Object | Days

_TYPES = {bool: "true or false", str: "a string", float: "a number", list: "a list", dict: "an object"}


def _each(shape: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


_STRINGS = ListOf(str)

SETTINGS: dict[str, Shape] = {
    "cleanupPeriodDays": Days(),
    **_each(
        bool,
        """agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp allowManagedHooksOnly
        allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowNestedModelAccessUnderForceLogin
        alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
        autoScrollEnabled autoUploadSessions axScreenReader bashEditDiffEnabled channelsEnabled disableAgentView
        disableAllHooks disableArtifact disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
        disableDirectMcpSkills disableMcpEvents disableRemoteControl disableReplyCheck disableSideloadFlags
        disableSkillShellExecution disableWindowsBashCommandSplit disableWorkflows emojiCompletionEnabled
        enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels fastMode
        fastModePerSessionOptIn fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy
        includeGitInstructions inputNeededNotifEnabled isolatePeerMachines precomputeCompactionEnabled
        prefersReducedMotion promptSuggestionEnabled remoteControlAtStartup respectGitignore respondToBashCommands
        showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
        skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
        switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled terminalProgressBarEnabled
        terminalTitleFromRename todoFeatureEnabled useAutoModeDuringPlan verbose voiceEnabled
        wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings""",
    ),
    **_each(
        str,
        """$schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
        awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion
        model otelHeadersHelper outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper
        proxyAuthHelper requiredMaximumVersion requiredMinimumVersion timeFormat timeZone""",
    ),
    **_each(
        float, "desktopSessionCleanupPeriodDays feedbackSurveyRate skillListingBudgetFraction skillListingMaxDescChars"
    ),
    **_each(
        _STRINGS,
        """allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements disabledMcpjsonServers
        enabledMcpjsonServers fallbackModel httpHookAllowedEnvVars pluginSuggestionMarketplaces""",
    ),
    **_each(list, "allowedChannelPlugins allowedMarketplaces blockedMarketplaces sshConfigs strictKnownMarketplaces"),
    **_each(dict, "enabledPlugins env pluginConfigs remote"),
    **_each(("disable",), "disableAutoMode disableDeepLinkRegistration"),
    **_each(("first-wins", "merge"), "managedSourcesBehavior parentSettingsBehavior"),
    "autoUpdatesChannel": ("latest", "stable", "rc"),
    "daemonColdStart": ("transient", "ask"),
    "defaultShell": ("bash", "powershell"),
    "defaultView": ("chat", "transcript"),
    "feedbackDrafts": ("notify", "quiet", "off"),
    "tui": ("default", "fullscreen"),
    "workflowSizeGuideline": ("unrestricted", "small", "medium", "large"),
    "autoMode": Object(_each(_STRINGS, "allow soft_deny hard_deny environment")),
    "fileSuggestion": Object({"type": ("command",), "command": str}, required=("type", "command")),
    "modelOverrides": MapOf(str),
    "permissions": Object(
        {
            **_each(list, "allow ask deny"),
            **_each(("disable",), "disableAutoMode disableBypassPermissionsMode"),
            "additionalDirectories": _STRINGS,
            "defaultMode": ("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"),
        }
    ),
    "sandbox": Object(
        {
            **_each(bool, "enabled failIfUnavailable autoAllowBashIfSandboxed allowUnsandboxedCommands"),
            "excludedCommands": list,
            "filesystem": Object(_each(list, "allowRead allowWrite denyRead denyWrite")),
            "network": Object({**_each(list, "allowedDomains allowUnixSockets"), "allowLocalBinding": bool}),
        }
    ),
    "skillOverrides": MapOf(("on", "name-only", "user-invocable-only", "off")),
    "spinnerVerbs": Object({"mode": ("append", "replace"), "verbs": _STRINGS}, required=("mode", "verbs")),
    "statusLine": Object({"type": ("command",), "command": str, "padding": float}, required=("type", "command")),
    "voice": Object({"enabled": bool, "mode": ("hold", "tap")}),
    "worktree": Object({**_each(_STRINGS, "sparsePaths symlinkDirectories"), "baseRef": ("fresh", "head")}),
}

# Hooks of these events can refuse a tool, so Claude Code does not skip a malformed one as it does elsewhere.
_GUARD_EVENTS = ("PreToolUse", "PermissionRequest")
_HOOK_NEEDS = {"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool"}
_HOOK = Object({"type": tuple(_HOOK_NEEDS), "timeout": float}, required=("type",))
_GROUPS = ListOf(Object({"matcher": str, "hooks": ListOf(_HOOK)}, required=("hooks",)))


def rejected_values(values: dict[str, Any]) -> Iterator[Rejected]:
    """What Claude Code rejects among the parsed settings of one file."""
    for name, value in values.items():
        if name in SETTINGS:
            yield from _check(name, value, SETTINGS[name])
    if isinstance(attribution := values.get("attribution", True), dict):
        yield from _check("attribution", attribution, Object({"commit": str, "pr": str}))
    elif not isinstance(attribution, bool):
        yield Rejected("attribution", _TYPES[dict])
    if isinstance(plugins := values.get("enabledPlugins"), dict):
        wrong = [name for name, value in plugins.items() if not isinstance(value, bool | list)]
        yield from (Rejected(f"enabledPlugins.{name}", _TYPES[bool]) for name in wrong)
    for event in _GUARD_EVENTS:
        if values.get(event):
            yield Rejected(event, 'inside "hooks"')
        if isinstance(hooks := values.get("hooks"), dict) and hooks.get(event) is not None:
            yield from _check_guards(f"hooks.{event}", hooks[event])


def _check_guards(name: str, groups: Any) -> Iterator[Rejected]:
    if rejected := list(_check(name, groups, _GROUPS)):
        yield from rejected
        return
    for outer, group in enumerate(groups):
        for inner, hook in enumerate(group["hooks"]):
            needed = _HOOK_NEEDS[hook["type"]]
            yield from _check(f"{name}.{outer}.hooks.{inner}.{needed}", hook.get(needed), str)


def _check(name: str, value: Any, shape: Shape) -> Iterator[Rejected]:
    match shape, value:
        case ListOf(), list():
            for number, item in enumerate(value):
                yield from _check(f"{name}.{number}", item, shape.item)
        case MapOf(), dict():
            for key, item in value.items():
                yield from _check(f"{name}.{key}", item, shape.value)
        case Object(), dict():
            for key, inner in shape.fields.items():
                if key in value or key in shape.required:
                    yield from _check(f"{name}.{key}", value.get(key), inner)
        case ListOf(), _:
            yield Rejected(name, _TYPES[list])
        case ((MapOf() | Object()), _):
            yield Rejected(name, _TYPES[dict])
        case Days(), _ if not isinstance(value, float) or not 1 <= value < 2**53 or value % 1:
            yield Rejected(name, "a whole number from 1 up, without quotes")
        case tuple() as words, _ if value not in words:
            yield Rejected(name, " or ".join(f'"{word}"' for word in words))
        case type() as kind, _ if not isinstance(value, kind):
            yield Rejected(name, _TYPES[kind] + ", without quotes" * isinstance(value, str))
