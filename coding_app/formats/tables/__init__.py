"""Tables of notes, codes and facts: CSV, XLSX and JSON rows."""

from coding_app.formats.tables.columns import Role
from coding_app.formats.tables.delimited import FORMULA, Delimited
from coding_app.formats.tables.json_rows import json_row, json_values
from coding_app.formats.tables.rows import Table
from coding_app.formats.tables.table_parts import table_parts
from coding_app.formats.tables.workbook import Workbook

__all__ = ["FORMULA", "Delimited", "Role", "Table", "Workbook", "json_row", "json_values", "table_parts"]
