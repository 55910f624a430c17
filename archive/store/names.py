"""A snapshot's name, which tells without any key whose it is, when that ended and whether it is whole."""

import calendar
import re
import time
from typing import NamedTuple

HASH_DIGITS = 16

_NAME = re.compile(r"\d{4}/[01]\d/[0-3]\d/\d{6}Z-([\w-]{1,100})-([0-9a-f]{16})\.tar\.zst\.age", re.ASCII)


class Snapshot(NamedTuple):
    name: str  # the path under the archive's folder; sorts by the session's last activity
    session: str
    hash: str

    @classmethod
    def named(cls, session: str, ended: int, sha256: str) -> "Snapshot":
        short = sha256[:HASH_DIGITS]
        moment = time.strftime("%Y/%m/%d/%H%M%SZ", time.gmtime(ended))
        return cls(f"{moment}-{session}-{short}.tar.zst.age", session, short)

    @classmethod
    def parse(cls, name: str) -> "Snapshot | None":
        match = _NAME.fullmatch(name)
        return cls(name, match[1], match[2]) if match and "01" <= name[5:7] <= "12" and name >= "1970" else None

    @property
    def ended(self) -> int:
        name = self.name
        parts = name[:4], name[5:7], name[8:10], name[11:13], name[13:15], name[15:17]
        return calendar.timegm(tuple(map(int, parts)))
