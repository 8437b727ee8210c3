"""facegate people import."""


def import_staff_list() -> None:
    """Load a staff list.

    Example: facegate people import staff.csv
    """
