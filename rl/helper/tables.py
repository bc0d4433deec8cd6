"""Rows of JSON Lines, CSV, Parquet and Hugging Face datasets, each with its place for errors."""

import csv
import itertools
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from . import Refusal

Rows = Iterator[tuple[str, Any]]

MAX_LINE = 16 << 20
# A title or a spreadsheet's `sep=` line may stand above the header.
MAX_TITLE_LINES = 20


def column_name(text: str) -> str:
    return text.strip().lower()


def lines_of(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise Refusal(f"{path}:{number}: the line is longer than the limit of 16 MiB")
            if re.search("[\udc80-\udcff]", line):
                raise Refusal(f"{path}:{number}: this is not UTF-8; save the file as UTF-8")
            if "\0" in line:
                raise Refusal(f"{path}:{number}: the line has a NUL character")
            yield line


def parse_json(text: str, path: str, line: int) -> Any:
    try:
        # An answer of 0.50 stays as it was written.
        return json.loads(text, parse_float=str)
    except json.JSONDecodeError as error:
        where = f"{path}:{line + error.lineno - 1}"
        raise Refusal(f"{where}: this is not JSON: {error.msg}, column {error.colno}") from error
    except RecursionError as error:
        raise Refusal(f"{path}:{line}: it nests too deeply") from error


def json_rows(path: str) -> Rows:
    lines = enumerate(lines_of(path), 1)
    for number, line in lines:
        if line.lstrip().startswith("["):
            whole = parse_json(line + "".join(rest for _, rest in lines), path, number)
            yield from ((f"{path}: item {index}", row) for index, row in enumerate(whole, 1))
        elif line.strip():
            yield f"{path}:{number}", parse_json(line.rstrip(), path, number)


def find_header(path: str, wanted: list[str]) -> tuple[int, str]:
    """Its line's index, and the delimiter that splits it best."""
    for index, line in enumerate(itertools.islice(lines_of(path), MAX_TITLE_LINES)):
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ",;\t|"}
        fitting = [mark for mark, cells in splits.items() if {*map(column_name, cells)} & {*wanted}]
        if fitting:
            return index, max(fitting, key=lambda mark: len(splits[mark]))
    raise Refusal(f"{path} has no header with a column {' or '.join(wanted)}")


def csv_rows(path: str, wanted: list[str]) -> Rows:
    csv.field_size_limit(MAX_LINE)
    skipped, delimiter = find_header(path, wanted)
    reader = csv.reader(
        itertools.islice(lines_of(path), skipped, None), delimiter=delimiter, strict=True
    )
    where = f"{path}:{skipped + 1}"
    try:
        header = [column_name(cell) for cell in next(reader)]
        while header[-1] == "":
            header.pop()
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise Refusal(f"{where}: the column '{twice[0]}' comes twice")
        while True:
            where = f"{path}:{skipped + reader.line_num + 1}"
            if (record := next(reader, None)) is None:
                return
            cells = [cell.strip() for cell in record]
            if any(cells[len(header) :]):
                raise Refusal(
                    f"{where}: the row has {len(cells)} cells, and the header {len(header)}; a "
                    f"text with {delimiter!r} in it needs double quotes"
                )
            if any(cells) and [*map(column_name, cells[: len(header)])] != header:
                yield where, dict(itertools.zip_longest(header, cells[: len(header)]))
    except csv.Error as error:
        raise Refusal(f"{where}: its quotes do not pair up: {error}") from error


def parquet_rows(path: str) -> Rows:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches()
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield f"{path}: row {number}", row
    except pyarrow.ArrowException as error:
        raise Refusal(f"cannot read {path} as Parquet: {error}") from error


def dataset_rows(name: str, subset: str, split: str) -> Rows:
    import datasets

    datasets.disable_progress_bars()
    try:
        if os.path.exists(os.path.join(name, "dataset_dict.json")):
            rows = datasets.load_from_disk(name)[split]
        elif os.path.exists(os.path.join(name, "state.json")):
            rows = datasets.load_from_disk(name)
        else:
            rows = datasets.load_dataset(name, subset or None, split=split)
    except Exception as error:
        cause = error.__cause__ or error
        raise Refusal(f"cannot load the split '{split}' of the dataset {name}: {cause}") from error
    for number, row in enumerate(rows, 1):
        yield f"{name}, {split}: row {number}", row


def rows_of(name: str, subset: str, split: str, wanted: list[str]) -> Rows:
    """A CSV file's header is the first line with one of the `wanted` columns."""
    ending = "" if os.path.isdir(name) else os.path.splitext(name)[1].lower()
    try:
        if ending in (".jsonl", ".ndjson", ".json"):
            yield from json_rows(name)
        elif ending in (".csv", ".tsv"):
            yield from csv_rows(name, wanted)
        elif ending in (".parquet", ".pq"):
            yield from parquet_rows(name)
        elif os.path.isfile(name):
            raise Refusal(f"the name of {name} must end in .jsonl, .json, .csv, .tsv or .parquet")
        else:
            yield from dataset_rows(name, subset, split)
    except OSError as error:
        raise Refusal(f"cannot read {name}: {error.strerror or error}") from error
