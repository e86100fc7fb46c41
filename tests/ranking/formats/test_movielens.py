import csv
import gzip
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs" / "recommenders.md"


def popularity_map_at_10(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        ratings = list(csv.DictReader(file))
    times = [int(row["timestamp"]) for row in ratings]
    cut = statistics.quantiles(times, n=5, method="inclusive")[-1]
    counts, seen, liked = Counter(), defaultdict(set), {}
    for row, time in zip(ratings, times, strict=True):
        user, movie = row["userId"], row["movieId"]
        if time <= cut:
            counts[movie] += 1
            seen[user].add(movie)
        else:
            liked.setdefault(user, set()).update([movie] * (float(row["rating"]) >= 4))
    popular = sorted(counts, key=lambda movie: (counts[movie], movie), reverse=True)
    per_user = []
    for user, movies in liked.items():
        top = [movie for movie in popular if movie not in seen[user]][:10]
        ranks = [rank for rank, movie in enumerate(top, 1) if movie in movies]
        per_user.append(sum(n / rank for n, rank in enumerate(ranks, 1)) / max(len(movies), 1))
    return statistics.fmean(per_user)


def test_the_documented_example_equals_plain_python(reference_data):
    [path] = (reference_data / "learning" / "ml-latest-small").glob("ratings.csv*")
    names = {"ratings_path": path}
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)[-1], names)
    assert names["result"]["MAP@10"] == pytest.approx(popularity_map_at_10(path), abs=1e-12)
