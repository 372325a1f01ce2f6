"""CSV and Excel workbooks."""

from scoring.core.spreadsheets import csv_lines, workbook

__all__ = ["csv_lines", "workbook"]
