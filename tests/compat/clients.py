"""Prints what real clients of pytrec_eval and pycocotools compute: clients.py CLIENT [install]."""

import json
import random
import sys
import types


def ranking_task():
    rng = random.Random(0)
    docs = [f"d{number}" for number in range(200)]
    qrels = {f"q{n}": {doc: rng.randrange(4) for doc in rng.sample(docs, 30)} for n in range(40)}
    run = {
        f"q{n}": {doc: rng.randrange(64) / 8 for doc in rng.sample(docs, 90)} for n in range(3, 43)
    }
    return qrels, run


def beir():
    from beir.retrieval.evaluation import EvaluateRetrieval

    tables = EvaluateRetrieval.evaluate(*ranking_task(), [1, 3, 10, 100])
    return {name: value for table in tables for name, value in table.items()}


def ir_measures():
    import ir_measures

    names = (
        "AP AP(rel=2)@10 RR P(judged_only=True)@5 R@50 Rprec Bpref infAP nDCG@10 NumQ NumRel "
        "nDCG(gains={0:0,1:1,2:3,3:7}) NumRet(rel=2) SetAP SetF(beta=0.5) SetP(relative=True) SetR "
        "NumRet Success@1 IPrec@0.25"
    )
    measures = map(ir_measures.parse_measure, names.split())
    metrics = ir_measures.pytrec_eval.iter_calc(list(measures), *ranking_task())
    return {f"{metric.measure} {metric.query_id}": metric.value for metric in metrics}


def supply_box_convert(torch):
    """All that torchmetrics wants of torchvision."""
    for name in ("torchvision", "torchvision.ops"):
        module = sys.modules[name] = types.ModuleType(name)
    module.box_convert = lambda boxes, **_: torch.hstack(
        [boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]
    )


def torchmetrics():
    import torch
    from torchmetrics.detection import mean_ap

    supply_box_convert(torch)
    mean_ap._TORCHVISION_AVAILABLE = True

    def image(boxes):
        masks = torch.zeros(len(boxes), 160, 160, dtype=torch.bool)
        for mask, (left, top, right, bottom) in zip(masks, boxes.int().tolist(), strict=True):
            mask[top:bottom, left:right] = True
        return {"boxes": boxes, "masks": masks, "labels": torch.arange(len(boxes)) % 3}

    torch.manual_seed(0)
    targets, predictions = [], []
    for count in (6, 3, 9, 12):
        corners = torch.rand(count, 2) * 30
        boxes = torch.hstack([corners, corners + 10 + torch.rand(count, 2) * 120])
        targets.append(image(boxes) | {"iscrowd": (torch.rand(count) < 0.2).int()})
        guesses = boxes.repeat(2, 1)[1:] + torch.rand(2 * count - 1, 4) * 8
        predictions.append(image(guesses.roll(1, 0)) | {"scores": torch.rand(len(guesses))})

    values = {}
    for kinds in ("bbox", "segm", ("bbox", "segm")):
        for average in ("macro", "micro"):
            options = {"class_metrics": True, "extended_summary": True, "average": average}
            metric = mean_ap.MeanAveragePrecision(iou_type=kinds, **options)
            for name, value in metric(predictions, targets).items():
                for cell, table in value.items() if isinstance(value, dict) else [((), value)]:
                    key = f"{kinds} {average} {name} {list(map(int, cell))}"
                    values[key] = torch.as_tensor(table).tolist()
    return values


if __name__ == "__main__":
    client, installed = sys.argv[1], len(sys.argv) > 2
    if installed:
        import meanap.compat

        meanap.compat.install()
    values = globals()[client]()
    used = sys.modules["pycocotools.cocoeval" if client == "torchmetrics" else "pytrec_eval"]
    print(json.dumps({"used": used.__name__, "values": values}))
