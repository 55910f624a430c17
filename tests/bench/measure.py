"""Run jobs and take their time and memory. We are process 1 of a namespace, so all others are the job's."""

import os
import select
import shutil
import signal
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench.installing import search_path
from bench.jobs import FIRST

STORED, INDEXED = "bytes stored", "bytes in the index"
WORKER = "hook and worker, nothing new"
SAMPLE_SECONDS = 0.05


class Result(NamedTuple):
    value: float = 0  # the median of the seconds, or for the row STORED the bytes
    memory: int = 0
    failure: str = ""


class FailedError(Exception):
    pass


class Home:
    """A throwaway home that holds an input."""

    def __init__(self, data, options):
        self.folder, self.limit = options.cache / "home", options.limit
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / ".claude").mkdir(parents=True)
        self.environment = {
            "HOME": str(self.folder),
            "PATH": search_path(options.cache),
            "LANG": "C.UTF-8",
            "INPUT": str(data.folder),
            "TRANSCRIPT": str(self.folder / ".claude" / data.transcript),
            "ID": Path(data.transcript).stem,
            "PROJECT": data.project,
        }
        self.run('cp -al "$INPUT/projects" .claude')

    def run(self, line, exits=(0,), *, sample=False):
        """Returns the seconds that a shell line took, and its peak memory."""
        with (self.folder / "stderr").open("w+", errors="replace") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                ["/bin/sh", "-ec", line],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                process_group=0,
            )
            ended, memory = os.pidfd_open(process.pid), 0
            while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
                memory = max(memory, _memory_of_all()) if sample else 0
                _reap_other_than(process.pid)
                if time.perf_counter() - start > self.limit:
                    os.killpg(process.pid, signal.SIGKILL)
            seconds = time.perf_counter() - start
            os.close(ended)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in exits:
                errors.seek(0)
                print(f"$ {line}\n{errors.read()[-1000:]}", file=sys.stderr)
                raise FailedError(f"over {self.limit:g} s" if seconds > self.limit else "failed")
        return seconds, max(memory, usage.ru_maxrss << 10)


def tool_on(tool, data, options):
    """Each chosen row of one tool on one input, with its result."""
    home = Home(data, options)
    for row, job in tool.jobs.items():
        if row not in options.rows and row != FIRST:
            continue
        runs = (options.runs * (8 if job.brief else 1)) if row in options.rows else 1
        try:
            result, worker = _repeat(home, job, runs, options.seconds, detaches=row == "hook")
        except FailedError as error:
            yield row, Result(failure=str(error))
            if row == FIRST:
                break
            home.run("[ ! -d away ] || { rm -rf .claude/projects; mv away .claude/projects; }; rm -rf kept")
            continue
        if row in options.rows:
            yield row, result
        if row == "hook":
            yield WORKER, worker
        if row == FIRST and row in options.rows and tool.store:
            yield STORED, _size(home.folder, tool.store)
        if job.files:
            yield INDEXED, _size(home.folder, job.files)
    home.run(tool.stop)
    shutil.rmtree(home.folder)


def _repeat(home, job, runs, seconds, *, detaches):
    """The job's result, and that of the job together with the worker that it leaves behind."""
    alone, together = [], []
    least = min(runs, 5) if job.brief else 1
    while len(alone) < least or (len(alone) < runs and sum(each for each, _ in together) < seconds):
        if job.before:
            home.run(job.before)
        if not alone:  # some kernels drop idle files from the page cache
            home.run("find . -type f -exec cat {} +")
        os.sync()  # or a job would pay for the writes of the one before
        began = time.perf_counter()
        # Sampling costs the job a little, so the other runs go without.
        alone.append(home.run(job.command, job.exits, sample=not alone))
        worker_memory = _await_orphans() if detaches else 0
        together.append((time.perf_counter() - began, worker_memory))
        if job.after:
            home.run(job.after)
    return _summary(alone), _summary(together)


def _summary(runs):
    times, memories = zip(*runs, strict=True)
    return Result(statistics.median(times), max(memories))


def _reap_other_than(pid):
    """A daemon that nobody reaps seems never to stop."""
    ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    if ended and ended.si_pid != pid:
        os.waitpid(ended.si_pid, 0)


def _await_orphans():
    memory = 0
    with suppress(ChildProcessError):
        while True:
            memory = max(memory, os.wait3(0)[2].ru_maxrss << 10)
    return memory


def _memory_of_all():
    """The bytes that the other processes hold together, with shared pages counted once."""
    total = 0
    for name in os.listdir("/proc"):
        if name.isdigit() and name != "1":
            with suppress(OSError, IndexError):  # it has just ended
                total += int(Path("/proc", name, "smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return total << 10


def _size(folder, patterns):
    tops = (top for pattern in patterns.split() for top in folder.glob(pattern))
    return Result(sum(path.stat().st_size for top in tops for path in [top, *top.rglob("*")] if path.is_file()))
