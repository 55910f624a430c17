"""The log: JSON lines, rotated. It takes ids, counts and places in our code, and never a user's text."""

from contextlib import suppress
from pathlib import Path

from archive.system.durable import make_folder

SIZE = 1 << 20
OLDER_FILES = 3


def trace(error: BaseException) -> list[str]:
    """Where an exception arose, without its message or any variable: those may hold secrets."""
    from traceback import walk_tb

    places = [(frame.f_code, line) for frame, line in walk_tb(error.__traceback__)]
    return [*(f"{Path(code.co_filename).name}:{line}" for code, line in places), type(error).__name__]


def log(file: Path, event: str, **facts: object) -> None:
    """Append one event. A log that cannot be written never stops the work."""
    import logging.handlers  # with structlog, as slow to import as a small capture is to make

    import structlog

    with suppress(OSError):
        make_folder(file.parent)
        logging.raiseExceptions = False
        handler = logging.handlers.RotatingFileHandler(file, "a", SIZE, OLDER_FILES, "utf-8")
        sink = logging.Logger("archive")
        sink.addHandler(handler)
        processors: list[structlog.typing.Processor] = [
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(),
        ]
        structlog.wrap_logger(sink, processors).info(event, **facts)
        handler.close()
        file.chmod(0o600)
