"""Time claude-code-archive and its peers on the same inputs, and print the figures as Markdown."""

import argparse
import os
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from bench import inputs, installing, measure, report
from bench.jobs import OURS, TOOLS


def parse_options():
    jobs = dict.fromkeys(name for tool in TOOLS.values() for name in tool.jobs)
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description=__doc__,
        epilog=f"Rows: {'; '.join(jobs)}. Example: --inputs corpus --rows 'search*' --runs 3",
    )
    add = parser.add_argument
    add("--inputs", nargs="+", choices=inputs.MAKERS, default=list(inputs.MAKERS))
    add("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    add("--rows", nargs="+", metavar="PATTERN", default=["*"], help="names of rows; * stands for any text")
    add("--runs", type=int, default=5, help="runs of each job, if its seconds allow (%(default)s)")
    add(
        "--seconds",
        type=float,
        default=2,
        help="a job is repeated only until it took this long (%(default)s)",
    )
    add("--limit", type=float, default=300, help="seconds after which a run is stopped (%(default)s)")
    corpus = installing.CHECKOUT.parent / "shared/corpus/corpus.tar.zst"
    add("--corpus", type=Path, default=corpus, help="a .tar.zst that holds projects/ (%(default)s)")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "claude-code-archive-bench"
    add("--cache", type=Path, default=cache, help="for peers, inputs and homes: 12 GB (%(default)s)")
    options = parser.parse_args()
    options.rows = [name for name in jobs if any(fnmatch(name, pattern) for pattern in options.rows)]
    options.tools = [name for name in options.tools if set(options.rows) & set(TOOLS[name].jobs)]
    options.cache = options.cache.absolute()
    if not options.tools:
        parser.error("none of these tools has such a row")
    if not options.corpus.is_file():
        parser.error(f"there is no corpus at {options.corpus}; name one with --corpus")
    return options


def prepare(options):
    """All that needs the network or much memory, and then this program again, cut off from both."""
    installing.install(options.tools, options.cache)
    for name in options.inputs:
        inputs.make(name, options.corpus, options.cache)
    # The namespaces keep every tool off the network, and end its daemons with us.
    as_root = ["--map-root-user"] if os.geteuid() else []
    apart = ["unshare", *as_root, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    return subprocess.run([*apart, *sys.orig_argv], env=os.environ | {"BENCH_ISOLATED": "1"}).returncode


def run(options):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    chosen = {name: inputs.make(name, options.corpus, options.cache) for name in options.inputs}
    results = {}
    for name, data in chosen.items():
        for tool in options.tools:
            if name in TOOLS[tool].inputs:
                for row, result in measure.tool_on(TOOLS[tool], data, options):
                    results[name, tool, row] = result
                    print(f"{name:8} {tool:16} {row:28} {report.cell(result)}", file=sys.stderr)
    print(report.markdown(results, chosen, options))
    return any(result.failure for (_, tool, _), result in results.items() if tool == OURS)


if __name__ == "__main__":
    sys.exit((run if os.getpid() == 1 and "BENCH_ISOLATED" in os.environ else prepare)(parse_options()))
