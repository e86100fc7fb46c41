"""Every command on a tiny input, a usual one and ten times that: python -m benchmarks.scaling"""

import argparse
import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import HERE, cached, meanap, spawn

# In thousandths of the usual size: 20,000 queries of 20 documents, or 2,000 images of 100 boxes.
SIZES = {"Tiny": 5, "Usual": 1000, "Ten times": 10_000}
RUN, PAIR = "qrels.txt run.txt", "qrels.txt run.txt other.txt"
FOUND, BOTH = "truth.json detections.json", "truth.json detections.json other.json"
STORE = "--store out/history.db"
COMMANDS = [
    f"eval {RUN}",
    f"eval {RUN} --per-query -f csv",
    f"eval {RUN} --per-query -f json",
    f"eval {RUN} --per-query",
    f"eval {RUN} --ties expected --interval --by segments.csv",
    f"eval {RUN} --exclude seen.txt --parent-sep 0 --duplicates best",
    "eval log.csv",
    "eval rag.jsonl",
    f"explain {RUN} --query first",
    f"diagnose {RUN}",
    f"reconcile {RUN}",
    f"reconcile {RUN} --value 0.123456",
    f"compare {PAIR}",
    f"compare {PAIR} --test randomization",
    f"compare {PAIR} run.txt --all-pairs",
    f"report {PAIR} --out out/report.html",
    "ab log.csv",
    f"track {RUN} --name ranker {STORE}",
    f"gate {RUN} --name ranker {STORE}",
    f"history {STORE}",
    "train features.txt --folds 0 --n-estimators 50 --out out/trees.json",
    "train features.txt --folds 0 --model linear",
    "rank out/trees.json features.txt",
    f"fuse {PAIR} --out out/fused.txt",
    f"trec_eval -q -m all_trec {RUN}",
    f"detection eval {FOUND}",
    f"detection eval {FOUND} --interval",
    "detection eval labels predictions",
    "detection eval annotations devkit",
    f"detection explain {FOUND} --class 1",
    f"detection diagnose {FOUND}",
    f"detection reconcile {FOUND}",
    f"detection compare {BOTH}",
    f"detection report {BOTH} --out out/report.html",
    f"detection track {FOUND} --name detector {STORE}",
    f"detection gate {FOUND} --name detector {STORE}",
]


def write_rankings(folder: Path, rng, n_queries: int) -> None:
    import pandas as pd

    from benchmarks.workloads import write_ranking

    write_ranking(folder, rng, n_queries, 20, 10, 0.5, "{0}")
    for name, line in (("qrels.txt", "first 0 a 1\n"), ("run.txt", "first Q0 a 1 1 system\n")):
        with open(folder / name, "a") as file:
            file.write(line)

    def read(name, columns):
        return pd.read_csv(folder / name, sep=" ", names=columns.split(), dtype={0: str, 2: str})

    def save(frame, name):
        frame.to_csv(folder / name, sep=" ", header=False, index=False)

    qrels = read("qrels.txt", "query zero doc relevance")
    run = read("run.txt", "query zero doc rank score tag")
    noisy = (run.score + rng.normal(0, 1, len(run))).round(4)
    save(run.assign(score=noisy), "other.txt")
    save(run[["query", "doc"]].assign(seen=1)[::7], "seen.txt")
    log = run.merge(qrels, "left", ["query", "doc"]).fillna(0).astype({"relevance": int})
    user = log["query"].factorize()[0] // 3
    log = log[["query", "doc", "score", "relevance"]].assign(customer_id=user, arm=user % 2)
    log.replace({"arm": {0: "control", 1: "new"}}).to_csv(folder / "log.csv", index=False)
    segments = qrels[["query"]].drop_duplicates()
    segments.assign(segment=rng.integers(0, 50, len(segments))).to_csv(
        folder / "segments.csv", index=False
    )
    lists = {
        "retrieved": run.groupby("query").doc.agg(list),
        "relevant": qrels[qrels.relevance > 0].groupby("query").doc.agg(list),
    }
    pd.DataFrame(lists).reset_index().to_json(folder / "rag.jsonl", orient="records", lines=True)
    columns = [log.score, noisy, *rng.random((3, len(log))).round(3)]
    features = {n: f"{n}:" + pd.Series(c).astype(str) for n, c in enumerate(columns, 1)}
    save(
        pd.DataFrame({"y": log.relevance, "qid": "qid:" + log["query"]} | features), "features.txt"
    )


def write_detections(folder: Path, rng, n_images: int) -> None:
    from benchmarks.workloads import write_coco

    write_coco(folder, rng, n_images, 80, 100, masks=False)
    truth, found = (json.loads((folder / f"{n}.json").read_text()) for n in ("truth", "detections"))
    moved = [each | {"bbox": [each["bbox"][0] + 1, *each["bbox"][1:]]} for each in found]
    (folder / "other.json").write_text(json.dumps(moved))
    files = defaultdict(list)
    for image in truth["images"]:
        files[f"annotations/{image['id']}.xml"].append("<annotation>")
    for each in truth["annotations"] + found:
        (x, y, w, h), image, label = each["bbox"], each["image_id"], each["category_id"]
        shares = (
            f"{label} {(x + w / 2) / 640:.6f} {(y + h / 2) / 480:.6f} {w / 640:.6f} {h / 480:.6f}"
        )
        corners = {"xmin": x, "ymin": y, "xmax": round(x + w, 3), "ymax": round(y + h, 3)}
        if "score" in each:
            files[f"predictions/{image}.txt"].append(f"{shares} {each['score']}")
            line = " ".join(map(str, [image, each["score"], *corners.values()]))
            files[f"devkit/comp4_det_test_c{label}.txt"].append(line)
        else:
            files[f"labels/{image}.txt"].append(shares)
            box = "".join(f"<{side}>{at}</{side}>" for side, at in corners.items())
            item = f"<object><name>c{label}</name><bndbox>{box}</bndbox></object>"
            files[f"annotations/{image}.xml"].append(item)
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "</annotation>" * name.endswith("xml"))


def write_inputs(folder: Path, seed: int, size: int) -> None:
    import numpy as np

    write_rankings(folder, np.random.default_rng(seed), 20 * size)
    write_detections(folder, np.random.default_rng(seed), 2 * size)


def inputs(seed: int, size: int) -> Path:
    code = "from pathlib import Path; from benchmarks.scaling import write_inputs as write; "
    command = [sys.executable, "-c", f"{code}write(Path(), {seed}, {size})"]
    folder = cached(f"scaling-{size}", seed, lambda draft: spawn(command, draft))
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--save", action="store_true", help="update benchmarks/results/")
    options = parser.parse_args()
    folders = [inputs(options.seed, size) for size in SIZES.values()]
    lines = [f"| Command | {' | '.join(SIZES)} | Growth |", "| --- " * (len(SIZES) + 2) + "|"]
    print(*lines, sep="\n")
    for command in COMMANDS:
        timings = [spawn(meanap(*command.split()), folder)[:2] for folder in folders]
        cells = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in timings)
        lines.append(f"| `{command}` | {cells} | {timings[2][0] / timings[1][0]:.1f}x |")
        print(lines[-1], flush=True)
    if options.save:
        (HERE / "results" / "scaling.md").write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
