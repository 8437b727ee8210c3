"""Card numbers as access panels expect them: the number, between an even and an odd parity bit."""

# H10301; its 32-bit extension; H10302 and H10304; and a seven-byte chip's serial number.
FORMATS = 26, 34, 37, 58


def fits(card: int, bits: int) -> bool:
    return 0 <= card < 1 << (bits - 2)


def encode(card: int, bits: int) -> bytes:
    """First bit first, padded at the end to whole bytes. In an odd format, both parities cover the middle bit."""
    if not fits(card, bits):
        raise ValueError(f"the card does not fit {bits} bits")  # Cut short, it would be someone else's.
    number = f"{card:0{bits - 2}b}"
    half = (bits - 1) // 2
    even, odd = number[:half].count("1") % 2, 1 - number[-half:].count("1") % 2
    return (int(f"{even}{number}{odd}", 2) << (-bits % 8)).to_bytes((bits + 7) // 8)
