"""What every command that changes the archive does last."""

from archive import health
from archive.cli.output import complain
from archive.context import Context
from archive.errors import ArchiveError


def follow(context: Context) -> int:
    """Have the mirror and the hook's notice follow the archive. Returns the exit status."""
    health.update_notice(context)
    if context.settings.mirror:
        from archive.mirror import keep_current

        try:
            keep_current(context)
        except ArchiveError as error:
            complain(ArchiveError(f"That is done here, but not yet on the mirror. {error.cause}", error.remedy))
            return 1
    return 0
