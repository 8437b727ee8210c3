"""What may seal a backup or an export."""

from device.site import BadInput

# Whoever holds a copy can guess at leisure.
SHORTEST, LONGEST = 12, 1000


def check_passphrase(passphrase: str, *, is_new: bool, word: str = "passphrase") -> None:
    if len(passphrase) > LONGEST or not passphrase.isprintable():
        raise BadInput(f"a {word} is one line of up to {LONGEST:,} printable characters.")
    if is_new and len(passphrase) < SHORTEST:
        raise BadInput(f"the {word} is under {SHORTEST} characters, and could be guessed. Use five random words.")
