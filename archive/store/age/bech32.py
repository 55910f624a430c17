"""Bech32 (BIP 173), the spelling of age's keys, in lower case."""

_ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_GENERATORS = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
_CHECK_DIGITS = 6


def encode(prefix: str, data: bytes) -> str:
    padding = -8 * len(data) % 5
    digits = _digits(int.from_bytes(data) << padding, (8 * len(data) + padding) // 5)
    return f"{prefix}1" + "".join(_ALPHABET[digit] for digit in digits + _checksum(prefix, digits))


def decode(prefix: str, text: str, size: int) -> bytes:
    """The `size` bytes that `encode` spells as `text`. Raises ValueError if there are none."""
    padding = -8 * size % 5
    number = 0
    for letter in text[len(prefix) + 1 :][: (8 * size + padding) // 5]:
        number = number << 5 | _ALPHABET.index(letter)
    data = (number >> padding).to_bytes(size)
    if encode(prefix, data) != text:
        raise ValueError("wrong prefix, length, padding or checksum")
    return data


def _digits(number: int, count: int) -> list[int]:
    return [number >> 5 * place & 31 for place in reversed(range(count))]


def _checksum(prefix: str, digits: list[int]) -> list[int]:
    spread = [*(ord(letter) >> 5 for letter in prefix), 0, *(ord(letter) & 31 for letter in prefix)]
    remainder = 1
    for digit in spread + digits + [0] * _CHECK_DIGITS:
        carry, remainder = remainder >> 25, (remainder & 0x1FFFFFF) << 5 ^ digit
        for bit, generator in enumerate(_GENERATORS):
            if carry >> bit & 1:
                remainder ^= generator
    return _digits(remainder ^ 1, _CHECK_DIGITS)
