#!/usr/bin/env python3
"""Measure rlrun and Ray on one node, one after the other, and print a table.

Usage: compare.py RLRUN BENCH_CALLS, in a network namespace that has only loopback.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

REPEATS = 3


def measure_rlrun(rlrun: str, program: str) -> dict[str, float]:
    """The median of each case over fresh clusters, with a store as large as Ray's."""
    command = [rlrun, "--object-store-memory", "2G", "--", program]
    runs = [
        dict(map(str.split, subprocess.check_output(command, text=True).splitlines()))
        for _ in range(REPEATS)
    ]
    return {case: statistics.median(float(run[case]) for run in runs) for case in runs[0]}


def measure_ray(cases: list[str]) -> dict[str, float]:
    peer = Path(__file__).with_name("ray_peer.py")
    figures = json.loads(subprocess.check_output([sys.executable, str(peer), *cases]))
    return {case: figure["value"] for case, figure in figures.items()}


def main() -> None:
    rlrun, program = sys.argv[1:]
    ours = measure_rlrun(rlrun, program)
    theirs = measure_ray(list(ours))
    print(f"{'case':<28}{'rlrun':>14}{'Ray':>12}{'times better':>14}")
    for case, value in ours.items():
        ratio = value / theirs[case] if case.endswith("_per_s") else theirs[case] / value
        print(f"{case:<28}{value:>14,.2f}{theirs[case]:>12,.2f}{ratio:>14,.1f}")


if __name__ == "__main__":
    main()
