"""Tell the kind of file from its first bytes, since names such as .xls and .dat are often wrong."""

import re

from superlearner_core.data.reading.options import FileFormat
from superlearner_core.errors import InputError

EMPTY = "The file is empty. Export or save the table again."
SAVE_AS = "Save the table as CSV, Excel, SPSS, Stata or SAS."

_FORMATS: dict[FileFormat, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "spss": rb"\$FL[23]",
    # The signature follows 456 characters of banner and character table, in lines of 80.
    "spss-portable": rb"(?s:.{456,470})SPSSPORT",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00\x01]",
    "sas": rb"\x00{12}\xc2\xea\x81\x60",
    "sas-transport": rb"HEADER RECORD\*{7}LIB",
}
_START = rb"(\xef\xbb\xbf)?\s*"
_NOT_TABLES = {
    "a PDF document": rb"%PDF",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*",
    "compressed (an archive or R data)": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a",
    "a Parquet, Arrow or database file": rb"PAR1\x15|ARROW1|SQLite format",
    "a word processor's document": rb"\{\\rtf",
    "a web page or XML": _START + rb"(?i:<(\?xml|!doctype|html[\s>]|table[\s>]))",
    "JSON": _START + rb'(\[\s*)?(\{\s*"[^"]*"\s*:|\[\s*[\d"])',
}


def find_format(data: bytes) -> FileFormat:
    if not data or data.isspace():
        raise InputError(EMPTY)
    for file_format, signature in _FORMATS.items():
        if re.match(signature, data):
            return file_format
    for kind, signature in _NOT_TABLES.items():
        if re.match(signature, data):
            raise InputError(f"The file is {kind}, which cannot be read as a table. {SAVE_AS}")
    return "text"
