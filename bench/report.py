"""report.py FIGURES JSON: the table of scripts/bench, from its lines of "WHO CASE VALUE".

A case's figure is the median of its repeats. The JSON is printed, and written to the second file.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

SIDES = "rlrun", "python", "ray", "monarch", "bare"
Figures = dict[str, dict[str, float]]

# How many times better than that side rlrun is meant to be. It should also be ahead of Monarch.
TARGETS: dict[str, dict[str, float]] = {
    "call_p50_us": {"ray": 200},
    "call_p99_us": {"ray": 100},
    "calls_per_s": {"ray": 250},
    "tasks_per_s": {"ray": 100},
    "stream_items_per_s": {"ray": 200},
    "chain_us": {"ray": 25},
    "remote_calls_per_s": {"ray": 200},
    "remote_call_p50_us": {"ray": 8, "bare": 1 / 3.5},
    "put_small_per_s": {"ray": 100},
    "get_small_per_s": {"ray": 100},
    "put_and_read_mib_per_s": {"ray": 25},
    "put_large_gib_per_s": {"bare": 0.9, "ray": 1.2},
    "put_large_fresh_gib_per_s": {"ray": 1.5},
    "get_large_us": {"ray": 2},
    "fetch_gib_per_s": {"ray": 1.2},
    "placement_groups_per_s": {"ray": 5},
    "actor_start_ms": {"ray": 25},
    "actor_restart_ms": {"ray": 25},
    "cluster_start_ms": {"ray": 30},
    "idle_pss_mib": {"ray": 10},
    "one_to_many_per_s": {"ray": 150},
    "many_to_many_per_s": {"ray": 30},
    "busy_one_to_many_per_s": {"ray": 30},
    "busy_many_to_many_per_s": {"ray": 30},
}

# How many times better than Python on Ray Python on rlrun is meant to be.
PYTHON_TARGETS = {
    "call_p50_us": 30,
    "calls_per_s": 25,
    "async_calls_per_s": 8,
    "actor_start_ms": 10,
}


def read_figures(path: Path) -> Figures:
    repeats: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line in path.read_text().splitlines():
        side, case, value = line.split()
        repeats[case][side].append(float(value))
    return {
        case: {side: statistics.median(values) for side, values in sides.items()}
        for case, sides in repeats.items()
    }


def number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def verdicts(case: str, sides: dict[str, float]) -> str:
    """How many times better rlrun is than each other side, and which targets it misses."""
    targets = {"monarch": 1.0} | TARGETS.get(case, {})
    pairs = [("rlrun", side, side, targets.get(side, 0)) for side in SIDES[2:]]
    pairs.append(("python", "ray", "ray in Python", PYTHON_TARGETS.get(case, 0)))
    said = []
    for ours, theirs, label, target in pairs:
        if not (sides.get(ours) and sides.get(theirs)):
            continue
        ratio = sides[ours] / sides[theirs]
        better = ratio if case.endswith("_per_s") else 1 / ratio
        missed = f" (MISSES {number(target)})" if better < target else ""
        said.append(f"{label} {number(better)}{missed}")
    return ", ".join(said)


def main() -> None:
    figures = read_figures(Path(sys.argv[1]))
    width = max(map(len, figures))
    print(f"{'case':<{width}}", *(f"{side:>11}" for side in SIDES), " times better than")
    for case, sides in figures.items():
        cells = (f"{number(sides[side]) if side in sides else '':>11}" for side in SIDES)
        print(f"{case:<{width}}", *cells, "", verdicts(case, sides))
    text = json.dumps(figures)
    print(text)
    Path(sys.argv[2]).write_text(text + "\n")


if __name__ == "__main__":
    main()
