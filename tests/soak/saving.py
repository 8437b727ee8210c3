"""Ways in which people, Windows and spreadsheets save a file. Each takes the clean text, and gives text or bytes."""

import csv
import io
import re


def replacing(old, new):
    return lambda text: re.sub(old, new, text, flags=re.MULTILINE)


def as_csv(change=lambda rows: rows, **dialect):
    def save(text):
        csv.writer(saved := io.StringIO(), **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
        return saved.getvalue()

    return save


ANY_FILE = {
    "Notepad's Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "a byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "an old Mac's line ends": replacing("\n", "\r"),
    "big-endian UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "no last line end": str.rstrip,
    "empty lines": replacing("\n", "\n\n"),
    "spaces at line ends": replacing("\n", "  \n"),
    "tabs at line ends": replacing("\n", "\t\n"),
    "no-break spaces": replacing(" ", "\u00a0"),
    "a DOS end-of-file mark": lambda text: f"{text}\x1a",
    "two copies joined": lambda text: f"\ufeff{text}" * 2,
}
YAML = ANY_FILE | {
    "quoted values": replacing(r": (.+)", r': "\1"'),
    "curly quotes": replacing(r": (.+)", ": \u201c\\1\u201d"),
    "no space after a colon": replacing(": ", ":"),
    "no space after one colon": lambda text: ":".join(text.rsplit(": ", 1)),
    "equals signs": replacing(": ", " = "),
    "indented by tabs": replacing("^  ", "\t"),
    "not indented": replacing("^  ", ""),
    "the last line indented": replacing(r"^(.+\n)\Z", r"  \1"),
    "capitalised keys": replacing(r"^\w", lambda match: match[0].upper()),
    "comments after values": replacing("\n", "  # checked\n"),
    "comments with no space": replacing(r"(?<!:)\n", "#checked\n"),
    "semicolons after values": replacing(r"(?<!:)\n", ";\n"),
    "a document marker": lambda text: f"---\n{text}...\n",
    "decimal commas": replacing(r"(\d)\.(\d)", r"\1,\2"),
    "thousands with commas": replacing(r"(\d)(\d{3})$", r"\1,\2"),
    "thousands with points": replacing(r"(\d)(\d{3})$", r"\1.\2"),
    "leading zeros": replacing(r": (\d{3,})", r": 0\1"),
    "units after numbers": replacing(r"(_mm: .*)", r"\1 mm"),
    "capitalised words": replacing(r"\b(true|false|verify)\b", lambda match: match[0].title()),
    "yes and no": lambda text: text.replace("true", "yes").replace("false\n", "no\n"),
}
LIST = ANY_FILE | {
    "backslashes": replacing("/", r"\\"),
    "whole file names": replacing(r"(/\d+)", r"\1.range.png"),
    "a spreadsheet's cells": lambda text: as_csv(quoting=csv.QUOTE_ALL)(text.replace(" ", ",")),
    "semicolons": replacing(" ", ";"),
    "tabs": replacing(" ", "\t"),
    "a title": lambda text: f"Captures\n{text}",
    "capitals": str.upper,
    "zeros dropped": replacing("/0", "/"),
}
TABLE = ANY_FILE | {
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "every cell quoted": as_csv(quoting=csv.QUOTE_ALL),
    "Excel's separator line": lambda text: "sep=;\n" + as_csv(delimiter=";")(text),
    "a title": lambda text: f"Staff, March\n\n{text}",
    "a capitalised header": as_csv(lambda rows: [[cell.title() for cell in rows[0]], *rows[1:]]),
    "columns in another order": as_csv(lambda rows: [row[::-1] for row in rows]),
    "empty rows and columns": as_csv(lambda rows: [["", *row, "", ""] for row in [*rows, [""] * len(rows[0])]]),
    "padded cells": as_csv(lambda rows: [[f" {cell} " for cell in row] for row in rows]),
    "a column of row numbers": as_csv(lambda rows: [[number or "", *row] for number, row in enumerate(rows)]),
    "no quotes": replacing('"', ""),
}
_DATE = r"(\d{4})-(\d\d)-(\d\d)"
ROSTER = TABLE | {
    "American dates": replacing(_DATE, r"\2/\3/\1"),
    "British dates": replacing(_DATE, r"\3/\2/\1"),
    "German dates": replacing(_DATE, r"\3.\2.\1"),
    "years of two digits": replacing(r"20(\d\d)-(\d\d)-(\d\d)", r"\3/\2/\1"),
    "dates with midnight": replacing(_DATE, r"\g<0> 00:00:00"),
    "a date's serial number": replacing("2031-12-31", "48213"),
    "cards as decimals": replacing("5822", "5822.0"),
    "cards with thousands": replacing("5822", '"5,822"'),
    "cards kept as text": replacing("5822", "'005822"),
    "a long card rounded": replacing("123456789012", "1.23457E+11"),
    "hours by am and pm": replacing("08:00-17:30", "8am - 5:30 PM"),
    "hours with no am or pm": replacing("08:00-17:30", "8-5:30"),
    "a word processor's dashes": replacing("Mon-Fri 08:00-", "Mon\u2013Fri 08:00\u2013"),
}
