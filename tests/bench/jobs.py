"""What is timed, as shell lines that run in a home whose .claude/projects holds the input.

$INPUT is the input itself. $ID, $TRANSCRIPT and $PROJECT belong to its session of median size.
Jobs run in the order given, so those that change the store come last.
"""

from typing import NamedTuple

from bench.inputs import MAKERS
from bench.installing import OURS

FIRST = "first sync"
SEARCHABLE = "install until searchable"
BARE_PYTHON = "bare interpreter"


class Job(NamedTuple):
    command: str
    before: str = ""  # ahead of each run, not timed
    after: str = ""  # after each run, not timed; it may check the outcome
    exits: tuple[int, ...] = (0,)
    one_session: bool = False
    files: str = ""  # the search index that it writes, whose size is reported
    brief: bool = False  # so short that it needs many more runs


class Tool(NamedTuple):
    jobs: dict[str, Job]
    store: str = ""  # the files that the job FIRST writes
    inputs: tuple[str, ...] = tuple(MAKERS)
    stop: str = ""


def _searches(command, nothing_found=0):
    return {
        "search, absent phrase": Job(f"{command} 'numbat quokka'", exits=(nothing_found,)),
        "search, common word": Job(f"{command} error", exits=(0, nothing_found)),
    }


_SLOW_PEERS_INPUTS = ("small", "corpus")
_CLEAN = "rm -rf out"
_AWAY = "mv .claude/projects away"
_BACK = "rm -rf .claude/projects; mv away .claude/projects"
_ONE_BACK = f'test -s "$TRANSCRIPT"; {_BACK}'
_ALL_BACK = f'[ "$(find .claude/projects -type f | wc -l)" = "$(find away -type f | wc -l)" ]; {_BACK}'

# The live files are hard links to the input, so the transcript is copied before it grows.
_GROW = r"""[ "$(stat -c %h "$TRANSCRIPT")" = 1 ] || { cp "$TRANSCRIPT" copy; mv copy "$TRANSCRIPT"; }
printf '\n{"type":"user","uuid":"%s","message":{"role":"user","content":"go on"}}\n' \
    "$(cat /proc/sys/kernel/random/uuid)" >>"$TRANSCRIPT" """

_LONG_HISTORY = r"""seq -f '{"display":"go on","timestamp":1767000%06g,"project":"/x","sessionId":"'$ID'"}' 100000 \
    >.claude/history.jsonl; archive sync"""

# Claude Code gives the command in settings.json to sh, and so do we, with the bare interpreter too.
_READ_HOOK = r"""[ -e hook ] || python -c 'import json
print(json.load(open(".claude/settings.json"))["hooks"]["SessionEnd"][0]["hooks"][0]["command"])' >hook
sed -n '$s/\(.*\) -I -S .*/exec \1 -I -S -c pass/p' .local/lib/claude-code-archive/hook.sh >bare
printf '{"session_id":"%s","transcript_path":"%s","hook_event_name":"SessionEnd"}\n' \
    "$ID" "$TRANSCRIPT" >payload"""

_ARCHIVE = {
    FIRST: Job("archive sync", before=f"rm -rf .config .local; {_AWAY}; archive install; {_BACK}"),
    SEARCHABLE: Job("archive install", before="rm -rf .config .local", files=".local/state/*/archives/*/index"),
    "--help": Job("archive --help", brief=True, one_session=True),
    "key show": Job("archive key show", one_session=True),
    BARE_PYTHON: Job(". ./bare <payload", _READ_HOOK, brief=True, one_session=True),
    "hook": Job(". ./hook <payload", _READ_HOOK, brief=True, one_session=True),
    "sync, nothing new": Job("archive sync"),
    "sync, nothing new, 100,000 prompts": Job("archive sync", _LONG_HISTORY, after="rm .claude/history.jsonl"),
    "install again": Job("archive install"),
    "status": Job("archive status", exits=(0, 1)),
    "list": Job("archive list"),
    **_searches("archive search", nothing_found=1),
    "search, a question": Job("archive search why did the test fail after the rebase", exits=(0, 1)),
    "search --exact": Job("archive search --exact 'numbat quokka'", exits=(1,)),
    "search --regex": Job("archive search --regex 'numbat +quokka'", exits=(1,)),
    "list --commit": Job("archive list --commit 3ec0053", exits=(0, 1)),
    "stats": Job("archive stats"),
    "secrets": Job("archive secrets"),
    "secrets --value": Job("echo not-in-any-session | archive secrets --value -", exits=(0, 1)),
    "memory": Job("archive memory"),
    "show": Job("archive show $ID", one_session=True),
    "show ID:TURN": Job("archive show $ID:1", one_session=True),
    **{
        f"export {kind}": Job(f"archive export $ID --format {kind}", one_session=True)
        for kind in ("md", "txt", "json", "jsonl", "html")
    },
    "export bundle": Job(
        'read -r key <key; archive export $ID --format bundle --recipient "$key" -o out',
        before=f"{_CLEAN}; archive key show >key",
        one_session=True,
    ),
    "export a project's map": Job('archive export --project "$PROJECT" --format html -o out', _CLEAN),
    "import a held session": Job('archive import "$TRANSCRIPT"', one_session=True),
    "verify": Job("archive verify"),
    "redact": Job("archive redact"),
    "redact --live, preview": Job("archive redact --live", exits=(0, 1)),
    "mirror": Job("archive mirror out", _CLEAN, after="rm .config/*/config.toml"),
    "prune --dry-run": Job("archive prune --max-size 1b --dry-run"),
    "restore one": Job("archive restore $ID", _AWAY, _ONE_BACK, one_session=True),
    "restore --all": Job("archive restore --all", _AWAY, _ALL_BACK),
    "restore --all, after a change of rules": Job("CLAUDE_ARCHIVE_ALLOW=new archive restore --all", _AWAY, _ALL_BACK),
    "pin": Job("archive pin $ID", after="archive pin --undo $ID", one_session=True),
    "prune": Job("archive prune --max-size 1b --yes", after="archive prune --undo"),
    "prune --undo": Job("archive prune --undo", before="archive prune --max-size 1b --yes"),
    "sync, one more turn": Job("archive sync", _GROW),
    "forget": Job(
        "archive forget $ID --yes",
        before="cp -a .local kept",
        after="rm -rf .local; mv kept .local",
        one_session=True,
    ),
    "redact --value": Job("cat /proc/sys/kernel/random/uuid | archive redact --value - --yes"),
    "uninstall": Job("archive uninstall", before="archive install", one_session=True),
}

_RESTIC = "RESTIC_PASSWORD=bench restic --repo store"
_BORG = "BORG_PASSPHRASE=bench borg"
_KINGFISHER = "kingfisher --no-update-check scan --no-validate"
_AGENTSVIEW = Job("agentsview sync", "agentsview daemon stop; rm -rf .agentsview")

TOOLS = {
    OURS: Tool(_ARCHIVE, store=".local/share/claude-code-archive"),
    "kingfisher": Tool(
        # Its first start compiles its rules, which is not held against it. 200 means that it found secrets.
        {FIRST: Job(f"{_KINGFISHER} .claude/projects", f"{_KINGFISHER} /etc/hostname", exits=(0, 200))}
    ),
    "restic": Tool(
        {
            FIRST: Job(f"{_RESTIC} backup .claude/projects", f"rm -rf store .cache; {_RESTIC} init"),
            "sync, nothing new": Job(f"{_RESTIC} backup .claude/projects"),
            "verify": Job(f"{_RESTIC} check --read-data"),
            "restore one": Job(f'{_RESTIC} restore latest --target . --include "$ID*"', _AWAY, _ONE_BACK),
            "restore --all": Job(f"{_RESTIC} restore latest --target .", _AWAY, _ALL_BACK),
        },
        store="store",
    ),
    "borg": Tool(
        {
            FIRST: Job(
                f"{_BORG} create -C zstd,3 store::first .claude/projects",
                before=f"rm -rf store .cache .config; {_BORG} init -e repokey store",
            ),
            "sync, nothing new": Job(f"{_BORG} create -C zstd,3 store::$$ .claude/projects"),
            "verify": Job(f"{_BORG} check --verify-data store"),
            "restore one": Job(f'{_BORG} extract store::first "fm:*/$ID*"', _AWAY, _ONE_BACK),
            "restore --all": Job(f"{_BORG} extract store::first", _AWAY, _ALL_BACK),
        },
        store="store",
    ),
    "tar-zstd-age": Tool(
        {
            FIRST: Job(
                "tar c .claude/projects | zstd -3 -T0 | age -e -i key >store",
                before="rm -f key store; age-keygen -o key",
            ),
            "restore --all": Job("age -d -i key store | zstd -d | tar x", _AWAY, _ALL_BACK),
        },
        store="store",
    ),
    "sessionkeep": Tool(
        {
            FIRST: Job("sessionkeep import --from .claude/projects --min-age 0", "rm -rf .sessionkeep"),
            "list": Job("sessionkeep list"),
            **_searches("sessionkeep search --ignore-case", nothing_found=1),
        },
        store=".sessionkeep",
        inputs=_SLOW_PEERS_INPUTS,
    ),
    "csb": Tool(
        {
            FIRST: Job("csb setup --auto", "rm -rf .claude/.git* .claude/session-backup*"),
            "sync, nothing new": Job("csb backup"),
            **_searches("csb search"),
        },
        store=".claude/.git .claude/session-backup*",
        inputs=_SLOW_PEERS_INPUTS,
    ),
    "agentsview": Tool(
        {
            FIRST: _AGENTSVIEW,
            SEARCHABLE: _AGENTSVIEW,
            **_searches("agentsview session search --fts"),
        },
        store=".agentsview",
        inputs=_SLOW_PEERS_INPUTS,
        stop="agentsview daemon stop",
    ),
    "claude-code-log": Tool(
        {"export html": Job('claude-code-log "$TRANSCRIPT" --no-cache -o out.html', "rm -f out.html")},
        inputs=_SLOW_PEERS_INPUTS,
    ),
}
