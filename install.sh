#!/bin/sh
# Install or upgrade claude-code-archive for this user, then run `archive install` with our arguments.
#
# The program always has the same path: a new version is built beside it, tested, and renamed into place.
# A link to the current version would not work, because Python on macOS resolves it.
set -eu

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
place=lib/claude-code-archive
root=$HOME/.local/$place
env=$root/env new=$root/new old=$root/old
link=$HOME/.local/bin/archive

say() { printf '%s\n' "$@" >&2; }

find_python() {
    for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python; do
        if "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            command -v "$name"
            return
        fi
    done
    say "claude-code-archive needs uv, or Python 3.11 or later with its venv module. Install one, then try again:" \
        "  macOS             brew install uv" \
        "  Debian, Ubuntu    sudo apt install python3-venv" \
        "  anywhere          https://docs.astral.sh/uv/getting-started/installation/"
    return 1
}

# These are the folders in which the program looks for rclone.
require_rclone() {
    usual=/usr/local/bin:/opt/homebrew/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin:/snap/bin
    usual=$usual:/run/current-system/sw/bin:$HOME/.nix-profile/bin:$HOME/.local/bin:$HOME/bin:$HOME/go/bin
    PATH=$PATH:$usual /bin/sh -c 'command -v rclone' >/dev/null && return
    say "--from needs rclone, also for a folder. Nothing was installed. Install rclone, then try again:" \
        "  macOS             brew install rclone" \
        "  Debian, Ubuntu    sudo apt install rclone" \
        "  anywhere          https://rclone.org/install/"
    return 1
}

# Pip prints several long lines for each package. This keeps one short one. Errors go straight to stderr.
install_with_pip() {
    { "$new/bin/python" -I -u -m pip install --disable-pip-version-check --prefer-binary . && echo Finished; } | {
        finished=false
        while read -r first second _; do
            case $first in
            Collecting) say "  ${second%%[!A-Za-z0-9._-]*}" ;;
            Finished) finished=true ;;
            esac
        done
        "$finished"
    }
}

build() (
    cd "$checkout"
    say "[1/3] Creating a Python environment in ~/.local/$place"
    if [ -n "$python" ]; then
        "$python" -I -m venv "$new"
    else
        uv python find --no-project '>=3.11' >/dev/null 2>&1 || say "  Fetching Python, which may take a minute"
        uv venv --quiet --no-project --python '>=3.11' "$new"
    fi
    say "[2/3] Fetching and installing libraries"
    if [ -n "$python" ]; then
        install_with_pip
    else
        uv pip install --quiet --python "$new/bin/python" --compile-bytecode --reinstall-package claude-code-archive .
    fi
    # A library that this machine cannot load must fail now, and not in the background at the next capture.
    say "[3/3] Checking the program"
    "$new/bin/python" -I -c '
import importlib, pkgutil, archive
for module in pkgutil.walk_packages(archive.__path__, "archive."):
    importlib.import_module(module.name)'
)

# This replaces the script that pip or uv wrote, which names the folder that it was built in.
write_command() {
    quoted=$(printf '%s' "$env" | sed "s/'/'\\\\''/g")
    tag=$("$new/bin/python" -I -c 'import sys; print(sys.implementation.cache_tag)')
    cat >"$new/bin/archive" <<END
#!/bin/sh
env='$quoted'
[ -d "\$env" ] || env=\$HOME/.local/$place/env # the home folder was renamed
broken='Error: The Python that claude-code-archive was installed with is gone or has changed.
       Run install.sh again. Your archive, key and settings are not affected.'
[ -x "\$env/bin/python" ] || { echo "\$broken" >&2; exit 1; }
exec "\$env/bin/python" -I -c '
import sys
broken = sys.argv.pop(1)
try:
    assert sys.implementation.cache_tag == "$tag"
    from archive.cli import main
except (AssertionError, ImportError):
    sys.exit(broken)
main()' "\$broken" "\$@"
END
}

# A hook line of version 1.0 has Python's version in its path. Keep such lines working in the new environment.
carry_paths() {
    library=$("$new/bin/python" -I -c 'import site; print(site.getsitepackages()[0].split("/")[-2])')
    for path in "$env"/lib/python3*; do
        [ ! -d "$path" ] || [ -e "$new/lib/${path##*/}" ] || ln -s "$library" "$new/lib/${path##*/}"
    done
}

link_command() {
    if [ -L "$link" ]; then
        case $(readlink "$link") in */"$place"/env/bin/archive) rm "$link" ;; esac
    fi
    if [ -e "$link" ] || [ -L "$link" ]; then
        say "$link is another program, so it was left alone. Remove it and run this again, or call ours as:" \
            "  $env/bin/archive"
        return
    fi
    # A relative link survives a renamed home folder, but leads nowhere if ~/.local/bin is itself a link.
    ln -s "../$place/env/bin/archive" "$link"
    [ -e "$link" ] || ln -sf "$env/bin/archive" "$link"
    case :$PATH: in
    *:"${link%/*}":* | *:"${link%/*}"/:*) ;;
    *) say "${link%/*} is not on your PATH. To type \`archive\`, add this to ~/.zshrc or ~/.bashrc:" \
        "  export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
    esac
}

# Leave exactly one environment, wherever an earlier run or this one stopped.
clean_up() {
    [ -d "$env" ] || [ ! -d "$old" ] || mv "$old" "$env"
    rm -rf "$new" "$old"
}

report_failure() {
    status=$?
    clean_up
    if [ -d "$env" ]; then
        say "The upgrade failed, for the reason above. The version that you had is still installed."
    else
        rmdir "$root" 2>/dev/null || true # the hooks take this folder for a sign of an installation
    fi
    exit "$status"
}

case ${1-} in
-h | --help)
    echo "usage: install.sh [--from REMOTE] [--identity FILE] [--new-archive]"
    echo "Installs or upgrades the program in $root, then runs \`archive install\` with these arguments."
    echo "--from needs rclone."
    exit
    ;;
esac

for argument; do
    case $argument in --from | --from=*) require_rclone ;; esac
done
python=
command -v uv >/dev/null || python=$(find_python)
mkdir -p "$root" "${link%/*}"
clean_up
trap report_failure EXIT
trap 'exit 130' HUP INT TERM

build
write_command
# With --help, the arguments are checked and nothing is done.
"$new/bin/python" -I -c 'from archive.cli import main; main()' install "$@" --help >/dev/null
if [ -d "$env" ]; then
    carry_paths
    mv "$env" "$old"
fi
mv "$new" "$env"

# There is no way back from here: `archive install` may upgrade the archive to a format that the old version refuses.
trap - EXIT
clean_up
link_command
exec "$env/bin/archive" install "$@"
