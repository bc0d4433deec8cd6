"""random_tables.py FOLDER: seeded tables of text, saved by the usual libraries in each format."""

import csv
import gzip
import json
import os
import random
import shutil
import sys

import datasets
import pandas

# Texts that a reader which guesses types would change, and those that need quotes.
WORDS = ["007", "1.50", "1e5", "NA", "null", "None", "nan", "TRUE", "2024-01-01", "-0", "12:30"]
PIECES = [*WORDS, " ", "  ", "\n", "\t", ",", ";", "|", '"', "'", "\\", "é", "🙂", "\u2028", "# "]


def random_rows(rng, pieces, most):
    def text():
        return "".join(rng.choices(pieces, k=rng.randint(1, most)))

    rows = [{"prompt": text(), "answer": text(), "Note": text()} for _ in range(100)]
    return [row for row in rows if row["prompt"].strip()]


def save(rows, stem):
    """Returns each name with its split."""
    frame = pandas.DataFrame(rows)
    frame.to_csv(f"{stem}.csv")
    frame.to_json(f"{stem}.jsonl", orient="records", lines=True)
    frame.to_parquet(f"{stem}.parquet")
    with open(f"{stem}.json", "w", encoding="utf-8") as file:
        json.dump(rows, file, indent=2, ensure_ascii=False)
    with open(f"{stem}.tsv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    with open(f"{stem}.jsonl", "rb") as plain, gzip.open(f"{stem}.jsonl.gz", "wb") as packed:
        packed.write(plain.read())

    sources = []
    for ending in "csv", "tsv", "json", "jsonl", "jsonl.gz", "parquet":
        os.makedirs(f"{stem}_{ending}/data")
        shutil.copy(f"{stem}.{ending}", f"{stem}_{ending}/data/test-00000-of-00001.{ending}")
        sources += [(f"{stem}.{ending}", "train"), (f"{stem}_{ending}", "test")]
    table = datasets.Dataset.from_list(rows)
    table.save_to_disk(f"{stem}_saved")
    datasets.DatasetDict(test=table).save_to_disk(f"{stem}_splits")
    sliced = f"{stem}_csv", "test[:10]+test[10:]"
    return [*sources, sliced, (f"{stem}_saved", "train"), (f"{stem}_splits", "test")]


os.chdir(sys.argv[1])
rng = random.Random(0)
tables = [random_rows(rng, PIECES, 6), random_rows(rng, ["007", "1.50", "1e5"], 1)]
# In the second, two whole columns look like numbers, and one like dates.
for row in tables[1]:
    row["Note"] = rng.choice(["2024-01-01", "1999-12-31"])
expected = [{"rows": rows, "sources": save(rows, f"t{n}")} for n, rows in enumerate(tables)]
with open("expected.json", "w") as file:
    json.dump(expected, file)
