"""When and where a session was last active. Capture reads this from a few records, and parses nothing else."""

from typing import NamedTuple

import msgspec

from archive.claude.transcript.records import batches, moment

ENOUGH = 4  # dated records from the end; the last one is not always the latest


class _Stamp(msgspec.Struct, gc=False):
    timestamp: str = ""
    cwd: str = ""


class LastActivity(NamedTuple):
    time: float = 0
    folder: str = ""


def last_activity(block: bytes) -> LastActivity:
    """Of a block of whole lines. What no record tells is 0 or ""."""
    times, folder, end = list[float](), "", len(block)
    while len(times) < ENOUGH and (end := block.rfind(b'"timestamp"', 0, end)) >= 0:
        start, stop = block.rfind(b"\n", 0, end) + 1, block.find(b"\n", end) + 1 or len(block)
        for batch in batches([block[start:stop]], _Stamp):
            times += filter(None, (moment(each.timestamp) for each in batch))
            folder = folder or next((each.cwd for each in batch if each.cwd), "")
        end = start
    return LastActivity(max(times, default=0), folder)
