"""From charts to files."""

from coding_app.formats.exporting.exported import ExportedChart, ExportedCode
from coding_app.formats.exporting.write_json import chart_json
from coding_app.formats.exporting.write_tables import csv_header, csv_line
from coding_app.formats.exporting.writing import EXPORT_FORMATS

__all__ = ["EXPORT_FORMATS", "ExportedChart", "ExportedCode", "chart_json", "csv_header", "csv_line"]
