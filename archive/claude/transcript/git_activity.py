"""Finds the commits, pull requests and worktrees of a session in its shell commands and their output."""

import posixpath
import re
from typing import NamedTuple

from archive.claude.transcript.summary import Commit, PullRequest

_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|\$\([^)\n]*\)|[^\s;&|()"'])+"""
_GIT = rf"\bgit(?:\s+(?:-[Cc]\s+{_WORD}|--[\w-]+(?:={_WORD})?)){{0,8}}\s+"
_VERB = re.compile(rf"{_GIT}([a-z][a-z-]*)")
_COMMITTING = frozenset({"commit", "cherry-pick", "revert", "rebase", "merge", "am"})
_MOVING_HEAD = _COMMITTING - {"commit"} | {"checkout", "switch", "reset", "pull"}
_SHOWING = frozenset({"log", "show", "rev-parse", "push"})
_RECENT = 20  # how many commits back a rewrite or a log is matched
_MERGE = "Merge"  # git does not print the subject of a merge commit, so this is used until a log shows it
_ENTERING = re.compile(rf"(?:^|[\s;&|(])(?:cd|pushd)\s+({_WORD})")
_GIT_FOLDER = re.compile(rf"\s-C\s+({_WORD})")
_MESSAGE = re.compile(
    r"""[^\n;&]{0,300}?(?:<<-?\s*['"]?\w+['"]?[^\n]*\n\s*([^\n]+)"""
    r"""|\s(?:-[a-z]*m|--message)[ =]*(?!"\$\()(?:"((?:\\.|[^"\\\n])+)|'([^'\n]+)|([^\s"';&|]+)))"""
)
_WORKTREE_ADD = re.compile(rf"{_GIT}worktree\s+add(?:\s+(?:-[bB]\s+{_WORD}|-[\w-]+))*\s+({_WORD})")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|$)|.*/AppData/Local/Temp(?:/|$)")
_MAKING_TEMPORARY = re.compile(r"""\bmktemp\b|=["']?/tmp\b|\$\{?TMPDIR""")

_HASH = "[0-9a-f]{7,40}"
_BRANCH = r"(?:HEAD )?[^\s\]]+(?: HEAD)?(?: \([^)\n]{1,30}\))?"  # or "detached HEAD", in the user's language
_ANNOUNCED = re.compile(rf"(?:^|(?<=\r))\[{_BRANCH} ({_HASH})\] ([^\r\n]+)", re.MULTILINE)
# A commit in the output of `git log` or `git show`, in the long or the one-line format.
_LOGGED = re.compile(
    rf"^commit ({_HASH}).*\n(?:\w+: .*\n)+\n +(.+)|^(?:[| ]*\*[| ]+)?({_HASH}) (?:\([^)\n]*\) )?(.+)", re.MULTILINE
)
_PRINTS_HASH = re.compile(r"rev-parse (?:--(?:short|verify)\S* )*[^-]|(?:log|show)\b[^\n;&|]*%[hH](?! *%)")
_BARE_HASH = re.compile(rf"^({_HASH})$", re.MULTILINE)
_LABELLED_HASH = re.compile(rf"\b({_HASH})$", re.MULTILINE)
_PUSHED = re.compile(rf"^ +{_HASH}\.\.({_HASH}) +\S+ -> ", re.MULTILINE)
_LISTED_WORKTREE = re.compile(rf"^(/.*?\S) +{_HASH} [\[(]", re.MULTILINE)
_PULL_REQUEST = re.compile(r"https?://[^\s\"']{1,300}?/(?:pull|merge_requests)/([0-9]{1,9})\b")
_OPENING_PULL_REQUEST = re.compile(r"\b(?:gh\s+pr|glab\s+mr)\s+(?:create|new)\b")
_RELEVANT = re.compile("|".join([*_COMMITTING, *_MOVING_HEAD, *_SHOWING, "worktree", "create"]))


class Run(NamedTuple):
    """A shell command that has finished."""

    command: str
    cwd: str
    output: str
    failed: bool
    turn: int


def is_relevant(command: str) -> bool:
    return bool(_RELEVANT.search(command) if "git" in command else _OPENING_PULL_REQUEST.search(command))


class GitActivity:
    def __init__(self) -> None:
        self.pull_requests: dict[str, PullRequest] = {}  # by address
        self.worktrees: dict[str, str] = {}
        self._commits: list[tuple[str, Commit]] = []  # each with its folder; the hash is "" until it is shown
        self._head_is_ours = False  # nothing has moved HEAD since the last of those commits

    def commits(self, project: str) -> list[Commit]:
        """Without those in throwaway repositories: under a temporary folder, and no checkout of the project."""
        kept = [_path("", folder).removeprefix("/private") + "/" for folder in (project, *self.worktrees) if folder]

        def is_throwaway(folder: str) -> bool:
            folder = folder.removeprefix("/private") + "/"
            return bool(_TEMPORARY.match(folder)) and not folder.startswith(tuple(kept))

        real = (commit for folder, commit in self._commits if commit.hash and not is_throwaway(folder))
        return list({commit.hash: commit for commit in real}.values())

    def add(self, run: Run) -> None:
        if _OPENING_PULL_REQUEST.search(run.command) and not run.failed:
            self.opened_pull_request(run.output, run.turn)
        if "worktree" in run.command and not run.failed:
            self._add_worktrees(run)
        verbs = list(_VERB.finditer(run.command))
        committing = [verb for verb in verbs if verb[1] in _COMMITTING]
        announced = _ANNOUNCED.findall(run.output) if committing else []
        is_quiet = not (announced or "nothing to commit" in run.output)
        # Each announcement belongs to the command that has its subject, or else to the first that can commit.
        made: dict[int, list[tuple[str, str]]] = {}
        for commit, subject in announced:
            position = run.command.find(subject.strip(), committing[0].start())
            verb = next((verb for verb in reversed(committing) if verb.start() < position), committing[0])
            made.setdefault(verb.start(), []).append((commit, subject.strip()))
        for verb in verbs:
            if verb[1] in _MOVING_HEAD:
                self._head_is_ours = False
            if verb[1] == "commit" and is_quiet and not {"--dry-run", "--help", "-h"} & _options(run, verb):
                self._add_quiet_commit(run, verb)
            elif verb[1] in ("merge", "pull") and "Merge made by" in run.output:
                self._add_commit(run, verb, "", _MERGE)
            for commit, subject in made.get(verb.start(), ()):
                self._add_commit(run, verb, commit, subject)
            if verb[1] in _SHOWING and not all(commit.hash for _, commit in self._commits[-_RECENT:]):
                self._find_hashes(run, verb)

    def opened_pull_request(self, output: str, turn: int) -> None:
        for found in _PULL_REQUEST.finditer(output):
            self.pull_requests[found[0]] = PullRequest(int(found[1]), found[0], turn)

    def _add_quiet_commit(self, run: Run, verb: re.Match[str]) -> None:
        """If the command line failed, a later part of it may be the cause. Only the subject in a log can prove that."""
        if not run.failed:
            self._add_commit(run, verb, "", _subject(run, verb))
        elif "&&" in run.command[verb.end() :] and not {"-q", "-qm", "-qam", "--quiet"}.isdisjoint(_options(run, verb)):
            self._add_commit(run, verb, "", _subject(run, verb))
            self._head_is_ours = False

    def _add_commit(self, run: Run, verb: re.Match[str], commit: str, subject: str) -> None:
        folder, amends = _folder(run, verb), "--amend" in _options(run, verb)
        rewrites = amends or verb[1] == "rebase"
        replaces: tuple[str, ...] = ()
        for index in self._latest() if rewrites else ():
            old_folder, old = self._commits[index]
            is_head = self._head_is_ours and index == len(self._commits) - 1 and old_folder == folder
            if old.subject == subject or (amends and is_head):
                subject, replaces = subject or old.subject, (*old.replaces, *filter(None, [old.hash]))
                if commit:  # otherwise the old hash is listed until the new one is shown
                    del self._commits[index]
                break
        self._commits.append((folder, Commit(commit, subject, run.turn, replaces, rewrites)))
        self._head_is_ours = True

    def _find_hashes(self, run: Run, verb: re.Match[str]) -> None:
        """A quiet commit does not print its hash, but a later command may."""
        known = {each[:7] for _, commit in self._commits for each in (commit.hash, *commit.replaces)}
        logged = [(found[0] or found[2], (found[1] or found[3]).strip()) for found in _LOGGED.findall(run.output)]
        for index in self._latest():
            folder, commit = self._commits[index]
            if commit.hash:
                continue
            shown = [each for each in logged if each[1] == commit.subject]
            is_head = self._head_is_ours and index == len(self._commits) - 1 and folder == _folder(run, verb)
            if is_head and (verb[1] == "push" or _names_only_head(run, verb)):
                shown += [(each, commit.subject) for each in _head_hash(run, verb)]
                shown += logged[:1] if commit.subject in ("", _MERGE) or "$" in commit.subject else []
            if found := next((each for each in shown if each[0][:7] not in known), None):
                known.add(found[0][:7])
                self._commits[index] = folder, commit._replace(hash=found[0], subject=found[1])
        replaced = {old for _, commit in self._commits if commit.hash for old in commit.replaces}
        self._commits = [each for each in self._commits if each[1].hash not in replaced]

    def _latest(self) -> range:
        """The positions of the last commits, newest first."""
        return range(len(self._commits))[: -_RECENT - 1 : -1]

    def _add_worktrees(self, run: Run) -> None:
        added = [(_folder(run, found), found[1]) for found in _WORKTREE_ADD.finditer(run.command)]
        listed = _LISTED_WORKTREE.findall(run.output) if "worktree list" in run.command else []
        for main, worktree in [*added, *((listed[0], each) for each in listed[1:])]:
            if "$" not in worktree and not _TEMPORARY.match(main):
                self.worktrees[_path(main, worktree)] = self.worktrees.get(main, main)


def _names_only_head(run: Run, verb: re.Match[str]) -> bool:
    return all(re.fullmatch(r"-.*|\d+|\d?>.*|/dev/null|HEAD", word) for word in _options(run, verb))


def _head_hash(run: Run, verb: re.Match[str]) -> list[str]:
    """The hash that one git command printed without a subject, if it can be told from the others in the output."""
    if verb[1] == "push":
        return pushed if len(pushed := _PUSHED.findall(run.output)) == 1 else []
    printing = [each.start() for each in _VERB.finditer(run.command) if _PRINTS_HASH.match(run.command, each.start(1))]
    if verb.start() not in printing:
        return []
    hashes = (_LABELLED_HASH if run.command.endswith("$(", 0, verb.start()) else _BARE_HASH).findall(run.output)
    return hashes[printing.index(verb.start()) :][:1]


def _options(run: Run, verb: re.Match[str]) -> set[str]:
    """The unquoted words of one git command."""
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", run.command[verb.end() : verb.end() + 10_000])
    return set(re.split(r"&&|[;|)\n]", unquoted, maxsplit=1)[0].split())


def _subject(run: Run, verb: re.Match[str]) -> str:
    """The first line of the message that a commit command gives, or ""."""
    message = _MESSAGE.match(run.command, verb.end())
    return next(filter(None, message.groups())).replace('\\"', '"').strip() if message else ""


def _folder(run: Run, git: re.Match[str]) -> str:
    """The directory in which one git command of a command line ran."""
    folder = _path("", run.cwd)
    for step in [*_ENTERING.findall(run.command, 0, git.start()), *_GIT_FOLDER.findall(git[0])]:
        is_temporary = step.lstrip("\"'").startswith(("$", "`")) and _MAKING_TEMPORARY.search(run.command, 0, git.end())
        folder = "/tmp/$" if is_temporary else _path(folder, step)
    return folder


def _path(folder: str, word: str) -> str:
    word = re.sub("[\"']", "", word).replace("\\", "/")
    return posixpath.normpath(word if word.startswith("~") or word[1:2] == ":" else posixpath.join(folder, word))
