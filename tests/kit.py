"""A user's machine, and transcripts to put on it."""

import json
import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import uuid
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from random import Random

import archive
from archive.claude.files.folder_name import folder_name
from archive.cli import main

DAY = 86400
PROGRAM = str(Path(sys.executable).with_name("archive"))

# Imported once here, so that each forked command starts at once.
for module in pkgutil.walk_packages(archive.__path__, "archive."):
    import_module(module.name)


def made_up_key(seed=0):
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
    return "sk-" + "ant-api03-" + "".join(Random(seed).choices(letters, k=93)) + "AA"


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def tree(folder):
    """The bytes of every file under a folder, by relative path."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


class Live:
    """A session in Claude Code's folder."""

    def __init__(self, claude, project, session=None):
        self.id, self.project, self.claude = session or str(uuid.uuid4()), str(project), claude
        self.path = claude / "projects" / folder_name(self.project) / f"{self.id}.jsonl"
        self._parent = None

    def append(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def say(self, content, role="user", days_ago=0, **more):
        when = time.time() - days_ago * DAY
        record = {
            "parentUuid": self._parent,
            "cwd": self.project,
            "sessionId": self.id,
            "gitBranch": "main",
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.fromtimestamp(when, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        } | more
        self._parent = record["uuid"]
        self.append(compact(record) + b"\n")
        os.utime(self.path, (when, when))
        return self

    def reply(self, text, **more):
        return self.say([{"type": "text", "text": text}], "assistant", **more)

    def tool(self, name, arguments, output, **more):
        call = f"toolu_{uuid.uuid4().hex[:24]}"
        self.say([{"type": "tool_use", "id": call, "name": name, "input": arguments}], "assistant", **more)
        return self.say([{"type": "tool_result", "tool_use_id": call, "content": output}], **more)

    def side(self, name, data):
        """`name` is under the session's own folder, or begins with file-history/, tasks/ or plans/."""
        place, _, rest = name.partition("/")
        if place in ("file-history", "tasks"):
            path = self.claude / place / self.id / rest
        else:
            path = self.claude / name if place == "plans" else self.path.with_suffix("") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def subagent(self, text):
        """The bytes of a subagent's transcript in which it says `text`."""
        record = {"sessionId": self.id, "cwd": self.project, "isSidechain": True, "type": "assistant"}
        said = {"message": {"content": [{"type": "text", "text": text}]}, "uuid": str(uuid.uuid4())}
        return compact(record | said) + b"\n"

    def put(self, path, data):
        """Write any file under Claude Code's folder. In `path`, {id} and {folder} are this session's."""
        file = self.claude / path.format(id=self.id, folder=f"projects/{self.path.parent.name}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.encode() if isinstance(data, str) else data)
        return file

    def sweep(self):
        """Delete it as Claude Code does."""
        self.path.unlink(missing_ok=True)
        for folder in (
            self.path.with_suffix(""),
            *(self.claude / each / self.id for each in ("file-history", "tasks")),
        ):
            shutil.rmtree(folder, ignore_errors=True)


@dataclass
class Result:
    status: int  # negative if a signal ended it
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


class Machine:
    """A home of its own. Each command runs in a forked process, with real files for its streams."""

    def __init__(self, home, **variables):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.claude = home, home / ".claude"
        self.config, self.state = home / ".config/claude-code-archive", home / ".local/state/claude-code-archive"
        self.archive = Path(variables.get("CLAUDE_ARCHIVE_DIR", home / ".local/share/claude-code-archive"))
        self.days_ahead = 0  # how far this machine's clock is from the real one
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(self.claude), "TZ": "UTC"}
        self.env |= {name: str(value) for name, value in variables.items()}

    def run(self, *arguments, status=0, stdin=b"", env=None, before=None):
        """`status` is the one to expect, or None for any. `before` runs in the new process first."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            given.write(stdin)
            given.seek(0)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # xdist has a thread, which the child never needs
                child = os.fork()
            if not child:
                self._become(arguments, (given, out, err), env or {}, before)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            out.seek(0), err.seek(0)
            result = Result(code, out.read(), err.read().decode())
        assert "Traceback" not in result.err and "fault in the program" not in result.err, result.err + self.log()
        assert status in (None, code), f"status {code}\n{result.data[-2000:]}\n{result.err}{self.log()}"
        return result

    def _become(self, arguments, files, variables, before):
        try:
            for number, file in enumerate(files):
                os.dup2(file.fileno(), number)
            sys.stdin, sys.stdout, sys.stderr = (open(n, m, encoding="utf-8") for n, m in enumerate("rww"))  # noqa: SIM115
            os.environ.clear()
            os.environ.update(self.env | {name: str(value) for name, value in variables.items()})
            os.chdir(self.home)
            time.tzset()
            real = time.time
            time.time = lambda: real() + self.days_ahead * DAY
            sys.argv = ["archive", *map(str, arguments)]
            if before:
                before()
            main()
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        os._exit(99)

    def hook_command(self, event="SessionEnd"):
        settings = json.loads((self.claude / "settings.json").read_bytes())
        return settings["hooks"][event][-1]["hooks"][0]["command"]

    def hook(self, event="SessionEnd", session=None, payload=None, wait=True, cwd=None, env=None):
        """Run the installed hook as Claude Code does. Returns what it printed."""
        if payload is None:
            named = (
                {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.project}
                if session
                else {}
            )
            payload = compact(named | {"hook_event_name": event}) + b"\n"
        command, variables = self.hook_command(event), self.env | (env or {})
        done = subprocess.run(
            command, shell=True, input=payload, capture_output=True, env=variables, cwd=cwd or self.home
        )
        assert (done.returncode, done.stderr) == (0, b"")
        if wait:
            self.wait_for_workers()
        return done.stdout.decode()

    def wait_for_workers(self):
        from hook.__main__ import is_abandoned

        deadline = time.monotonic() + 120
        while any(not is_abandoned(str(ticket)) for ticket in self.state.glob("ticket-*")):
            assert time.monotonic() < deadline, "a worker hangs"
            time.sleep(0.02)

    def session(self, prompt="hello there", project="/work/shop", days_ago=0, session=None):
        """A live session of one prompt and one reply."""
        return (
            Live(self.claude, project, session).say(prompt, days_ago=days_ago).reply("As you wish.", days_ago=days_ago)
        )

    def note(self, text, name="MEMORY.md", project="/work/shop", days_ago=0):
        """Write a file of a project's memory."""
        path = self.claude / "projects" / folder_name(project) / "memory" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        os.utime(path, (time.time() - days_ago * DAY,) * 2)
        return path

    def typed(self, text, session, project="/work/shop", days_ago=40, **more):
        """Add a prompt to history.jsonl. Old clients recorded no `session`."""
        line = {"display": text, "pastedContents": {}, "timestamp": int((time.time() - days_ago * DAY) * 1000)}
        line |= {"project": project} | ({"sessionId": session} if session else {}) | more
        self.claude.mkdir(exist_ok=True)
        with (self.claude / "history.jsonl").open("ab") as file:
            file.write(compact(line) + b"\n")

    def versions(self, *options):
        """Of memory, newest first."""
        return self.run("memory", "list", "--json", *options).json

    def configure(self, text):
        self.config.mkdir(parents=True, exist_ok=True)
        (self.config / "config.toml").write_bytes(text.encode() if isinstance(text, str) else text)

    def ids(self, *selectors):
        return [each["id"] for each in self.run("list", "--json", *selectors).json]

    def snapshots(self, session=None):
        return sorted(self.archive.glob(f"[0-9]*/*/*/*Z-{session.id if session else ''}*.age"))

    def opened(self, snapshot):
        """A snapshot's files by path, read with none of our code."""
        import io
        import tarfile

        import pyrage
        import zstandard

        keys = [line for line in (self.config / "identity.txt").read_text().split() if line.startswith("AGE-")]
        packed = pyrage.decrypt(snapshot.read_bytes(), [pyrage.x25519.Identity.from_str(key) for key in keys])
        with tarfile.open(fileobj=zstandard.open(io.BytesIO(packed)), mode="r|") as tar:
            return {member.name: tar.extractfile(member).read() for member in tar}

    def stored(self):
        """All that any copy in the archive's folder holds, decrypted."""
        return b"".join(data for each in self.archive.rglob("*.age") for data in self.opened(each).values())

    def live_files(self):
        installed = ("settings.json", "skills/archive/SKILL.md")
        return {path: data for path, data in tree(self.claude).items() if path not in installed}

    def log(self):
        file = self.state / "archive.log"
        return file.read_text(errors="replace") if file.exists() else ""

    def lose_manifest(self):
        shutil.rmtree(self.state)
