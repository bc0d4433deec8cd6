"""The rows of a JSON Lines, CSV or Parquet file, each with its place for errors."""

import collections
import csv
import dataclasses
import gzip
import itertools
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from . import Refusal

Rows = Iterator[tuple[str, Any]]

MAX_LINE = 16 << 20
# `json.dump` and pandas write a whole array on one line.
MAX_ARRAY_LINE = 1 << 30
# A title or a spreadsheet's `sep=` line may stand above the header.
MAX_TITLE_LINES = 20
BATCH_ROWS = 1024


@dataclasses.dataclass
class Reading:
    prompt_keys: Sequence[str]  # A CSV file's header is the first line with one of these.
    as_of_0_1: bool = False  # See prompts_of_0_1.py.


class Spelt(float):
    """A JSON number that remembers its text, so that an answer of 0.50 stays as it was written."""

    def __init__(self, text: str) -> None:
        self.text = text


class ArrowRow(dict[str, Any]):
    """A row in which each object has all the keys of its column, with None for those it lacked."""


class ExactObject(dict[str, Any]):
    """In such a row, an object from a field of Arrow's JSON type. Its nulls are its own."""


JSON = json.JSONDecoder(parse_float=Spelt)
JSON_IN_ARROW = json.JSONDecoder(parse_float=Spelt, object_pairs_hook=ExactObject)


def column_name(text: str) -> str:
    return text.strip().lower()


def lines_of(path: str, array_limit: int = MAX_LINE) -> Iterator[str]:
    open_file: Any = gzip.open if path.lower().endswith(".gz") else open
    with open_file(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            limit = array_limit if line.lstrip().startswith("[") else MAX_LINE
            if not line.endswith("\n"):
                line += file.readline(limit + 1 - len(line))
            if len(line) > limit:
                raise Refusal(
                    f"{path}:{number}: the line is longer than the limit of {limit >> 20} MiB"
                )
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise Refusal(f"{path}:{number}: this is not UTF-8; save the file as UTF-8")
            if "\0" in line:
                raise Refusal(f"{path}:{number}: the line has a NUL character")
            yield line


def parse_json(text: str, path: str, line: int) -> Any:
    try:
        return JSON.decode(text)
    except json.JSONDecodeError as error:
        where = f"{path}:{line + error.lineno - 1}"
        raise Refusal(f"{where}: this is not JSON: {error.msg}, column {error.colno}") from error
    except ValueError as error:
        raise Refusal(f"{path}:{line}: a number has too many digits; put it in quotes") from error
    except RecursionError as error:
        raise Refusal(f"{path}:{line}: it nests too deeply") from error


def json_rows(path: str, _: Reading) -> Rows:
    lines = enumerate(lines_of(path, MAX_ARRAY_LINE), 1)
    for number, line in lines:
        if line.lstrip().startswith("["):
            whole = parse_json(line + "".join(rest for _, rest in lines), path, number)
            yield from ((f"{path}: item {index}", row) for index, row in enumerate(whole, 1))
        elif line.strip():
            yield f"{path}:{number}", parse_json(line.rstrip(), path, number)


def find_header(path: str, wanted: Sequence[str]) -> tuple[int, str, bool]:
    """Return the header's line index, its delimiter, and whether its cells are padded."""
    for index, line in enumerate(itertools.islice(lines_of(path), MAX_TITLE_LINES)):
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ",;\t|"}
        fitting = [mark for mark, cells in splits.items() if {*map(column_name, cells)} & {*wanted}]
        if fitting:
            best = max(fitting, key=lambda mark: len(splits[mark]))
            return index, best, any(cell != cell.strip() for cell in splits[best])
    first = next(lines_of(path), "")[:200].strip()
    raise Refusal(
        f"{path} has no header with a column {' or '.join(wanted)}; set question_key, or "
        f"data.prompt_key, to the prompts' column. It begins: {first}"
    )


def csv_rows(path: str, reading: Reading) -> Rows:
    """Yield the rows. Space around a cell is kept, unless the header is padded too."""
    csv.field_size_limit(MAX_LINE)
    skipped, delimiter, is_padded = find_header(path, reading.prompt_keys)
    reader = csv.reader(
        itertools.islice(lines_of(path), skipped, None),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=is_padded and not reading.as_of_0_1,
    )
    where = f"{path}:{skipped + 1}"
    try:
        names = [cell.strip() for cell in next(reader)]
        while names[-1] == "":
            names.pop()
        header = [*map(column_name, names)]
        if twice := [name for name, n in collections.Counter(header).items() if name and n > 1]:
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
                texts = cells if is_padded or reading.as_of_0_1 else record
                row = dict(itertools.zip_longest(names, texts[: len(names)]))
                row.pop("", None)  # pandas writes its index so.
                yield where, row
    except csv.Error as error:
        raise Refusal(f"{where}: its quotes do not pair up: {error}") from error


def decoder_for(kind: Any) -> Callable[[Any], Any] | None:
    """Parses the JSON-typed fields in a value of that Arrow type. Nothing if it has none."""
    if getattr(kind, "extension_name", "") == "arrow.json":
        return lambda text: text and JSON_IN_ARROW.decode(text)
    if hasattr(kind, "value_field"):
        item = decoder_for(kind.value_type)
        return (lambda items: items and [*map(item, items)]) if item else None
    inner = decoders_for(kind.field(index) for index in range(kind.num_fields))
    return (lambda value: value and decoded(value, inner)) if inner else None


def decoders_for(fields: Iterable[Any]) -> dict[str, Callable[[Any], Any]]:
    return {field.name: decode for field in fields if (decode := decoder_for(field.type))}


def decoded(value: dict[str, Any], decoders: dict[str, Callable[[Any], Any]]) -> dict[str, Any]:
    return value | {name: decode(value[name]) for name, decode in decoders.items()}


def arrow_rows(
    batches: Iterable[Any], name: str, reading: Reading, parses_json: bool = True
) -> Rows:
    import pyarrow

    number = 0
    for batch in batches:
        for index, field in enumerate(batch.schema):
            # Or a 0.1 in 32 bits would become 0.10000000149011612.
            if field.type == pyarrow.float32() and not reading.as_of_0_1:
                shortest = batch[index].cast(pyarrow.string()).cast(pyarrow.float64())
                batch = batch.set_column(index, field.name, shortest)
        # `datasets` gives that type to objects whose keys differ between rows.
        decoders = decoders_for(batch.schema) if parses_json else {}
        for row in batch.to_pylist():
            number += 1
            yield f"{name}: row {number}", ArrowRow(decoded(row, decoders) if decoders else row)


def parquet_rows(path: str, reading: Reading) -> Rows:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path, pre_buffer=False).iter_batches(BATCH_ROWS)
        yield from arrow_rows(batches, path, reading, not reading.as_of_0_1)
    except pyarrow.ArrowException as error:
        raise Refusal(f"cannot read {path} as Parquet: {error}") from error


def reader_of(path: str) -> Callable[[str, Reading], Rows] | None:
    ending = os.path.splitext(path.lower().removesuffix(".gz"))[1]
    if ending in (".jsonl", ".ndjson", ".json"):
        return json_rows
    if ending in (".csv", ".tsv"):
        return csv_rows
    return parquet_rows if ending in (".parquet", ".pq") else None


def file_rows(path: str, reading: Reading) -> Rows:
    read = reader_of(path)
    if read is None:
        raise Refusal(f"the name of {path} must end in .jsonl, .json, .csv, .tsv or .parquet")
    try:
        yield from read(path, reading)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(f"cannot read {path}: {getattr(error, 'strerror', '') or error}") from error
