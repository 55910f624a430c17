"""Which sessions have several snapshots that nobody has yet tried to merge."""

from collections.abc import Iterable

from archive.context import Context


def _heads(context: Context, session: str) -> str:
    return " ".join(head.hash for head in context.catalog.heads(session))


def unmerged(context: Context) -> list[str]:
    catalog = context.catalog
    split = [
        each for each, snapshots in catalog.sessions.items() if len(snapshots) > 1 and len(catalog.heads(each)) > 1
    ]
    return [each for each in split if context.manifest.text(f"apart {each}") != _heads(context, each)]


def note_apart(context: Context, sessions: Iterable[str]) -> None:
    """Remember that these were tried, for snapshots that diverge stay apart for good."""
    split = [session for session in sessions if len(context.catalog.heads(session)) > 1]
    context.manifest.note({f"apart {session}": _heads(context, session) for session in split})
