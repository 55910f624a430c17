import sys

import click

from archive.claude.config.hooks import add_hooks
from archive.cli import options
from archive.cli.mirroring import exchange, follow, report_unusual, typed_address
from archive.cli.output import complain, paint, progress, say, tell, wrapped
from archive.cli.sync_command import print_extras, sync_in_view
from archive.context import Context
from archive.errors import ArchiveError, UsageError, explain
from archive.maintenance.remote_archive import remote_label
from archive.memory_ids import count_sessions
from archive.recall.index import update_index
from archive.recall.secrets.key_count import update_plaintext_count
from archive.settings.file import save_setting
from archive.setup import hook_check, launcher, problems
from archive.setup.advice import about_plaintext, about_sources
from archive.setup.install import set_up
from archive.setup.skill import SkillState, install_skill, skill_file
from archive.store.meta import FORMAT
from archive.system.dirs import Dirs, absolute, pretty
from archive.units import count, show_size


@click.command(epilog=options.epilog("install", "install --from s3:bucket/claude --identity key-sheet.txt"))
@click.option("--from", "source", metavar="REMOTE", help="Fetch the archive from this mirror, and keep using it.")
@click.option(
    "--identity", type=click.Path(), metavar="FILE", help="Connect to an existing archive with this private key."
)
@click.option("--new-archive", is_flag=True, help="Create an empty archive, although an existing one was expected.")
def command(source: str | None, identity: str | None, new_archive: bool) -> int:
    """Create the key and the archive, add the hooks and the skill to Claude Code, and archive existing sessions.

    It is safe to run again. For a second Claude Code folder, run it with that CLAUDE_CONFIG_DIR.
    """
    context = options.open_context()
    if source == "":
        raise UsageError("--from is empty.", "Name the mirror: an rclone remote or a folder.")
    if source and new_archive:
        raise UsageError("--from cannot be combined with --new-archive.", "Use one or the other.")
    address = typed_address(context, source) if source else ""
    remote = remote_label(context.settings, address) if address else None
    set_up(context, absolute(identity) if identity else None, new_archive=new_archive, remote=remote)
    is_upgrade = context.label.format < FORMAT
    hooks_status = _install_hooks(context.dirs)  # if that fails, existing sessions are archived all the same
    _add_skill(context)
    _save_signing_key(context)
    fetch_status = _fetch(context, address) if address else 0
    synced, sync_status = sync_in_view(context)
    print_extras(synced)
    if address and (synced.written or synced.memory or synced.rescued) and not fetch_status:
        fetch_status = follow(context)
    problems.update_notice(context)
    if is_upgrade and not address:  # otherwise the same has been said of the mirror
        say(
            f"The archive now has format {FORMAT}, which older versions refuse. "
            "If other machines share it or its mirror, upgrade them too."
        )
    with progress("Indexing") as update:
        update_index(context, update)
    _print_summary(context)
    for note in about_plaintext(update_plaintext_count(context, with_sessions=True)):
        tell(f"{note.cause} {note.remedy}")
    for note in about_sources(context):
        tell(f"{note.cause}\n{note.remedy}")
    return hooks_status or sync_status or fetch_status


def _fetch(context: Context, address: str) -> int:
    """The setting is saved first, so that the hooks finish an interrupted download. Returns the exit status."""
    save_setting(context.dirs.settings_file, "mirror", address)
    context.settings.mirror = address
    try:
        result = exchange(context, address, retry=True)
    except ArchiveError as error:
        remedy = f"{error.remedy} `archive mirror` continues where this stopped."
        complain(ArchiveError(f"The archive may not have been fetched completely. {error.cause}", remedy))
        return 1
    fetched = count_sessions({each.session for each in result.fetched})
    tell(f"Fetched {fetched} from {address}. `archive restore --all` gives them back to Claude Code.")
    report_unusual(context, result)
    return 0


def _install_hooks(dirs: Dirs) -> int:
    """Returns the exit status."""
    try:
        launcher.write_launcher(dirs)
        add_hooks(dirs.claude, launcher.HOOK_LINE)
    except ArchiveError as error:
        complain(ArchiveError(f"The hooks were not added. {error.cause}", error.remedy))
        return 1
    if blocked := hook_check.policy_here(dirs).blocked:
        say("\n".join(hook_check.blocked_problem(blocked)))
    else:
        tell(f"The hooks are in {pretty(dirs.claude / 'settings.json')}: each session is archived when it ends.")
    for claude in launcher.replace_version_1_hooks():
        tell(f"Updated the hooks in {pretty(claude / 'settings.json')} too.")
    return 0


def _add_skill(context: Context) -> None:
    folder = pretty(skill_file(context.dirs.claude).parent)
    try:
        state = install_skill(context)
    except OSError as error:  # Claude Code's folder may be read-only, and archiving does not need the skill
        say(f"The skill in {folder} could not be updated: {explain(error)} Set `skill = false` to do without it.")
        return
    if state is SkillState.INSTALLED:
        tell('Claude can search the archive too. Ask it, for example, "What did we decide about retries?"')
    elif state is SkillState.FOREIGN:
        say(f"{folder} holds another skill, so ours was not added. To use ours, rename that one and run this again.")


def _save_signing_key(context: Context) -> None:
    """It is derived from the private key, which version 1.0 may have left locked."""
    if context.ask and not context.keys.saved_signing_key():
        try:
            context.access.unlock()
        except ArchiveError as error:
            say(f"{error.cause} Sessions are still archived, but not signed until you run `archive install` again.")
    context.access.signing_key()


def _print_summary(context: Context) -> None:
    for key in set(context.label.keys) - set(map(str, context.access.recipients())):
        say(f"The archive lists another public key. If it is yours, encrypt to it as well: archive key add {key}")
    catalog = context.catalog
    size = show_size(sum(map(context.folder.size, catalog.present)))
    safe = f"{count(len(catalog.conversations), 'session')} {'is' if len(catalog.conversations) == 1 else 'are'} safe"
    line = wrapped(f"{safe} in {pretty(context.settings.dir)} ({size}).", sys.stdout)
    print(line.replace(safe, paint(safe, fg="green", bold=True), 1))
    if context.keys.is_backed_up:
        tell("Keep your backup of the private key: without the key nothing can be restored.")
    else:
        tell(f"Back up the private key, {pretty(context.keys.identity_file)}: without it nothing can be restored.")
        tell("  archive key backup")
