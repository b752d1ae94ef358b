"""Reading and rewriting the CSV files of a test."""

import csv


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def absolute_rows(manifest):
    return [row | {"path": str(manifest.parent / row["path"])} for row in read_rows(manifest)]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def listing(path, files):
    return write_rows(path, [{"path": file} for file in files])
