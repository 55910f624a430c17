"""From a project's path to the name of its folder under projects/."""

import struct


def folder_name(project: str) -> str:
    """The folder that Claude Code uses for a real path. It counts in UTF-16 code units, as JavaScript does."""
    units = [unit for (unit,) in struct.iter_unpack("<H", project.encode("utf-16-le", "surrogatepass"))]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= 200:
        return name
    number = 0
    for unit in units:
        number = (31 * number + unit + 2**31) % 2**32 - 2**31
    number, digits = abs(number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:200]}-{digits}"
