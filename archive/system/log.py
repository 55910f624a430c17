"""The log: JSON lines, rotated. It takes ids, counts and locations in our code, and never a user's text."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from archive.system.durable import make_folder

SIZE = 1 << 20
OLDER_FILES = 3


def trace(error: BaseException) -> list[str]:
    """Where an exception arose, without its message or any variable, because those may hold secrets."""
    from traceback import walk_tb

    frames = [(frame.f_code, line) for frame, line in walk_tb(error.__traceback__)]
    return [*(f"{Path(code.co_filename).name}:{line}" for code, line in frames), type(error).__name__]


def log(file: Path, event: str, **facts: object) -> None:
    """Append one event. A log that cannot be written never stops the work."""
    import json
    import logging.handlers  # slow to import, and most runs log nothing

    line = json.dumps({"timestamp": datetime.now(UTC).isoformat(), "event": event, **facts}, default=repr)
    with suppress(OSError):
        make_folder(file.parent)
        logging.raiseExceptions = False
        handler = logging.handlers.RotatingFileHandler(file, "a", SIZE, OLDER_FILES, "utf-8")
        handler.emit(logging.makeLogRecord({"msg": line}))
        handler.close()
        file.chmod(0o600)
