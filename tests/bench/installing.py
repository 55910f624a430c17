"""Put the checkout and the peers into the cache folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
OURS = "archive"
CLIENT = "@anthropic-ai/claude-code@2.1.358"

# Each tool's program, and the package that has it.
PYPI = {
    "kingfisher": "kingfisher-bin==2.14.0",
    "sessionkeep": "sessionkeep==0.4.0",
    "agentsview": "agentsview==0.46.1",
    "csb": "claude-session-backup==0.9.16",
    "claude-code-log": "claude-code-log==1.7.0",
}
CONDA = {"restic": "restic=0.18.1", "rclone": "rclone"}
DEBIAN = {"borg": "borgbackup", "age": "age", "zstd": "zstd", "git": "git", "ip": "iproute2"}


def install(tools, cache):
    if missing := [package for program, package in DEBIAN.items() if not shutil.which(program)]:
        _run("apt-get", "update", "-qq")
        _run("apt-get", "install", "-qq", "--no-install-recommends", *missing)
    for program, package in (PYPI | CONDA).items():
        folder = cache / "programs" / program
        if program not in [*tools, "rclone"] or (folder / "bin" / program).exists():
            continue
        if program in CONDA:
            _run("micromamba", "create", "-qy", "--prefix", folder, "--channel", "conda-forge", package)
        else:
            _run("uv", "venv", "--quiet", "--clear", "--no-project", "--python", sys.executable, folder)
            _run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, package)
    if OURS in tools:
        home = cache / "installed"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        kept = {name: os.environ[name] for name in os.environ if name.startswith(("UV_", "SSL_"))}
        kept |= {"UV_CACHE_DIR": str(cache / "uv"), "PATH": search_path(cache)}
        done = subprocess.run(CHECKOUT / "install.sh", env=kept | {"HOME": str(home)}, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())


def install_client(cache):
    """Claude Code itself, which makes one of the inputs."""
    _run("npm", "install", "--silent", "--prefix", cache / "client", "--ignore-scripts", CLIENT)
    return next((cache / "client/node_modules/@anthropic-ai").glob("claude-code-linux-*/claude"))


def search_path(cache):
    programs = [str(folder / "bin") for folder in (cache / "programs").iterdir()]
    return os.pathsep.join([str(cache / "installed/.local/bin"), *programs, os.environ["PATH"]])


def _run(*command):
    subprocess.run(command, stdout=sys.stderr, check=True)
