#!/bin/sh
# Install or upgrade claude-code-archive for this user, then run `archive install` with our arguments.
#
# Hooks name the environment by its path, so that path never changes: a new version is built beside
# it, tried, and renamed into place. A link would not do, since Python on macOS resolves it.
set -eu

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
root=$HOME/.local/lib/claude-code-archive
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

build() (
    cd "$checkout"
    if [ -n "$python" ]; then
        "$python" -I -m venv "$new"
        "$new/bin/python" -I -m pip install --quiet --disable-pip-version-check --prefer-binary .
    else
        uv venv --quiet --no-project --python '>=3.11' "$new"
        uv pip install --quiet --python "$new/bin/python" --compile-bytecode \
            --reinstall-package claude-code-archive .
    fi
    # A library that this machine cannot load must fail now, and not in the background at the next capture.
    "$new/bin/python" -I -c '
import importlib, pkgutil, archive
for module in pkgutil.walk_packages(archive.__path__, "archive."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)'
)

# The script that pip or uv wrote names the folder that it was built in.
write_command() {
    quoted=$(printf '%s' "$env/bin/python" | sed "s/'/'\\\\''/g")
    cat >"$new/bin/archive" <<END
#!/bin/sh
exec '$quoted' -I -c 'from archive.cli import main; main()' "\$@"
END
}

# The hook's path holds Python's version. Keep each such path of environment $1 valid in environment $2.
carry_paths() {
    library=$("$2/bin/python" -I -c 'import site; print(site.getsitepackages()[0].split("/")[-2])') || return 0
    for path in "$1"/lib/python3*; do
        [ ! -d "$path" ] || [ -e "$2/lib/${path##*/}" ] || ln -s "$library" "$2/lib/${path##*/}"
    done
}

# The old environment is there only while an upgrade is unfinished.
undo_unfinished() {
    rm -rf "$new"
    [ -d "$old" ] || return 0
    if [ -d "$env" ]; then
        carry_paths "$env" "$old"
        mv "$env" "$new"
    fi
    mv "$old" "$env"
    rm -rf "$new"
}

finish() {
    status=$?
    if [ -d "$old" ] || { [ -d "$new" ] && [ -d "$env" ]; }; then
        say "The upgrade failed, for the reason above. The version that you had is still installed."
    fi
    undo_unfinished
    exit "$status"
}

case ${1-} in
-h | --help)
    echo "usage: install.sh [--identity FILE] [--new-archive]"
    echo "Installs or upgrades the program in $root, then runs \`archive install\` with these arguments."
    exit
    ;;
esac

python=
command -v uv >/dev/null || python=$(find_python)
mkdir -p "$root" "${link%/*}"
undo_unfinished
trap finish EXIT
trap 'exit 130' HUP INT TERM

say "Installing claude-code-archive in $root"
build
write_command
if [ -d "$env" ]; then
    carry_paths "$env" "$new"
    mv "$env" "$old"
fi
mv "$new" "$env"

[ -e "$link" ] || [ -L "$link" ] || ln -s "$env/bin/archive" "$link"
if [ "$(readlink "$link")" != "$env/bin/archive" ]; then
    say "$link is another program, and is left alone. Remove it and run this again, or call ours as:" \
        "  $env/bin/archive"
else
    case :$PATH: in
    *:"${link%/*}":* | *:"${link%/*}"/:*) ;;
    *) say "${link%/*} is not on your PATH. To type \`archive\`, add this to ~/.zshrc or ~/.bashrc:" \
        "  export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
    esac
fi

"$env/bin/archive" install "$@"
[ ! -d "$old" ] || mv "$old" "$new" # one step ends the upgrade; the deletion may then be interrupted
rm -rf "$new"
