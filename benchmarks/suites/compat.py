"""The stand-ins beside the originals, driven by the same calling code."""

import copy
import json
import pickle
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks import programs
from benchmarks.harness import Call, Process, Row, meanap, peer, workload
from benchmarks.suites.ranking import TREC_EVAL, pytrec_eval_on_dicts

FAST_COCO = ["hotcoco", "ultrafast-pycocotools", "faster-coco-eval"]


def installed(name: str) -> Process:
    """The rival's own script, after `install()`."""
    start = f"import meanap.compat; meanap.compat.install({name!r})"
    script = f"{start}; import benchmarks.peers as peers; peers.main()"
    return Process([sys.executable, "-c", script, name, "."])


def standing_in(prepare):
    """The rival's own call, after `install()`."""

    def ours(folder: Path):
        import meanap.compat

        meanap.compat.install()
        return prepare(folder)

    ours.__name__ = f"our_{prepare.__name__}"
    globals()[ours.__name__] = ours
    return Call(ours)


def trec_eval_row(title: str, inputs, flags: str, must: float | None = None) -> Row:
    arguments = [*flags.split(), "qrels.txt", "run.txt"]
    ours = Process(meanap("trec_eval", "--dialect", "9", *arguments), TREC_EVAL.value)
    theirs = Process([programs.trec_eval, *arguments], TREC_EVAL.value)
    return Row(
        f"trec_eval {flags}, {title}", inputs, ours, {"trec_eval": theirs}, must, tolerance=0
    )


def in_batches(folder: Path, size: int, evaluate):
    """A few images at a time, with the entries sent through a pickle as between processes."""
    import numpy as np
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    dataset, by_image = COCO(str(folder / "truth.json")), defaultdict(list)
    for result in json.loads((folder / "detections.json").read_text()):
        by_image[result["image_id"]].append(result)
    images, kind = sorted(dataset.getImgIds()), "segm" if "segm" in folder.name else "bbox"

    def call():
        truth, blocks = copy.deepcopy(dataset), []
        evaluation = COCOeval(truth, iouType=kind)
        for first in range(0, len(images), size):
            batch = evaluation.params.imgIds = images[first : first + size]
            results = [dict(result) for image in batch for result in by_image[image]]
            evaluation.cocoDt = COCO.loadRes(truth, results)
            blocks.append(np.asarray(evaluate(evaluation)).reshape(-1, 4, len(batch)))
        evaluation.evalImgs = list(pickle.loads(pickle.dumps(np.concatenate(blocks, 2))).flatten())
        evaluation.params.imgIds = images
        evaluation._paramsEval = copy.deepcopy(evaluation.params)
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats[0]

    return call


def in_one_call(evaluation):
    evaluation.evaluate()
    return evaluation.evalImgs


def step_by_step(evaluation):
    params = evaluation.params
    evaluation._prepare()
    cells = [(image, category) for image in params.imgIds for category in params.catIds]
    evaluation.ious = {cell: evaluation.computeIoU(*cell) for cell in cells}
    return [
        evaluation.evaluateImg(image, category, bounds, params.maxDets[-1])
        for category in params.catIds
        for bounds in params.areaRng
        for image in params.imgIds
    ]


def torchvision_by_1(folder: Path):
    return in_batches(folder, 1, in_one_call)


def torchvision_by_16(folder: Path):
    return in_batches(folder, 16, in_one_call)


def detr(folder: Path):
    return in_batches(folder, 2, step_by_step)


def mask_functions(folder: Path):
    from pycocotools import mask

    results = json.loads((folder / "detections.json").read_text())[:2000]

    def call():
        again = [mask.encode(mask.decode(result["segmentation"])) for result in results]
        return sum(int(mask.area(rle)) for rle in again)

    return call


def beside(title: str, inputs, rival: str, prepare, must: float | None = None) -> Row:
    return Row(title, inputs, standing_in(prepare), {rival: Call(prepare)}, must)


def usual_sequence(name: str, *more_rivals: str) -> Row:
    rivals = {rival: peer(rival) for rival in (*FAST_COCO, *more_rivals)}
    return Row(f"COCOeval, {name} files", workload(name), installed("pycocotools"), rivals, 1)


MARCO, RECSYS = workload("marco"), workload("recsys")
# 500 images: pycocotools takes minutes for all.
BOXES, MASKS = workload("coco-bbox", 0.1), workload("coco-segm", 0.1)

ROWS = [
    trec_eval_row("marco", MARCO, "-m all_trec", 5),
    trec_eval_row("marco", MARCO, "-q -m all_trec"),
    trec_eval_row("trec-deep", workload("trec-deep"), "-m all_trec"),
    beside("RelevanceEvaluator, marco", MARCO, "pytrec_eval", pytrec_eval_on_dicts, 5),
    beside("RelevanceEvaluator, recsys", RECSYS, "pytrec_eval", pytrec_eval_on_dicts),
    Row(
        "parse_run and RelevanceEvaluator, marco files",
        MARCO,
        installed("pytrec_eval"),
        {"pytrec_eval": peer("pytrec_eval")},
    ),
    usual_sequence("coco-bbox", "vernier"),
    # vernier reads no mask without a box.
    usual_sequence("coco-segm"),
    beside(
        "torchvision's pattern, boxes, 1 image a batch", BOXES, "pycocotools", torchvision_by_1, 5
    ),
    beside("torchvision's pattern, boxes, 16 a batch", BOXES, "pycocotools", torchvision_by_16, 5),
    beside(
        "torchvision's pattern, masks, 1 image a batch", MASKS, "pycocotools", torchvision_by_1, 5
    ),
    beside("DETR's pattern, boxes", BOXES, "pycocotools", detr),
    beside("decode, encode and area, one mask at a time", MASKS, "pycocotools", mask_functions),
]
