from webuncertainty.tools.tables.files.reading import sheet_in
from webuncertainty.tools.tables.files.text import naming, read_bytes


def read_table(path, expected=()):
    """Returns the file's one table."""
    with naming(path):
        return sheet_in(read_bytes(path), path, expected).table()
