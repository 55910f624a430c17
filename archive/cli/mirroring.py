"""What every command that changes the archive does last."""

from archive.cli.output import complain
from archive.context import Context
from archive.errors import ArchiveError
from archive.setup import problems


def follow(context: Context) -> int:
    """Have the mirror and the hook's notice follow the archive. Returns the exit status."""
    problems.update_notice(context)
    if context.settings.mirror:
        from archive.maintenance.mirror import keep_current

        try:
            keep_current(context)
        except ArchiveError as error:
            complain(ArchiveError(f"That is done here, but not yet on the mirror. {error.cause}", error.remedy))
            return 1
        finally:
            problems.update_notice(context)
    return 0
