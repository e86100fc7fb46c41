import json
import pickle
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from meanap import InputError
from meanap.detection import Evaluator, evaluate
from tests.detection.generated import HEIGHT, WIDTH, dataset, runs

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

FOUND = {"boxes": [[0, 0, 10, 10]], "scores": [0.9], "labels": [1]}
TRUE = {"boxes": [[0, 0, 10, 10]], "labels": [1]}


def per_image(seed, kind="box"):
    """Pairs of detections and truth as torchvision has them, and the one-shot result."""
    truth, found = dataset(seed, kind)

    def arrays(records, image, **fields):
        own = [each for each in records if each["image_id"] == image]
        item = {name: np.array([each[key] for each in own]) for name, key in fields.items()}
        if kind == "box" or (own and "bbox" in own[0]):
            boxes = np.reshape([each["bbox"] for each in own], (-1, 4))
            item["boxes"] = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
        if kind == "mask":
            rles = [s if isinstance(s := each["segmentation"], dict) else runs(s) for each in own]
            item["masks"] = np.reshape([coco_mask.decode(r) for r in rles], (-1, HEIGHT, WIDTH))
        if kind == "keypoints":
            item["keypoints"] = np.reshape([each["keypoints"] for each in own], (-1, 17, 3))
        return item | {"image_id": image}

    pairs = [
        (
            arrays(found, image["id"], labels="category_id", scores="score"),
            arrays(
                truth["annotations"],
                image["id"],
                labels="category_id",
                area="area",
                iscrowd="iscrowd",
            ),
        )
        for image in truth["images"]
    ]
    return pairs, {key: truth[key] for key in ("images", "annotations")}, found


def fed(pairs, **options):
    evaluator = Evaluator(**options)
    evaluator.update([pair[0] for pair in pairs], [pair[1] for pair in pairs])
    return evaluator


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "mask"},
        {"kind": "keypoints"},
        {"protocol": "voc"},
        {"pool_classes": True},
        {"classes": [1, 3], "max_detections": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_any_batches_and_merge_order_give_the_one_shot_result(seed, options):
    pairs, truth, found = per_image(seed, options.get("kind", "box"))
    rng = np.random.default_rng(seed)
    padded = [pairs[i] for i in rng.permutation([*range(len(pairs)), 0, 0, 5])]
    cuts = [0, *np.sort(rng.integers(0, len(padded), 3)), len(padded)]
    parts = [fed(padded[a:b], **options) for a, b in pairwise(cuts)]
    first, *others = (pickle.loads(pickle.dumps(parts[i])) for i in rng.permutation(4))
    merged, whole = first.merge(*others).compute(), evaluate(truth, found, **options)
    assert merged.to_dict() == whole.to_dict()
    assert merged.fingerprint == whole.fingerprint


def test_evaluate_takes_the_same_lists():
    pairs = per_image(0)[0]
    found, truth = zip(*pairs, strict=True)
    nameless = [item | {"image_id": None} for item in found]
    assert evaluate(truth, nameless).to_dict() == fed(pairs).compute().to_dict()


def test_without_ids_images_are_numbered_on_arrival():
    evaluator = fed([(FOUND, TRUE)]).merge(fed([(FOUND, TRUE), (FOUND | {"labels": [2]}, TRUE)]))
    assert evaluator.compute().counts["images"] == 3
    assert evaluator.compute()["AR100"] == pytest.approx(2 / 3)


def test_one_id_with_two_truths_is_refused_and_changes_nothing():
    evaluator = fed([(FOUND, TRUE | {"image_id": 7})])
    with pytest.raises(InputError, match="image_id '7' has come with two different truths"):
        evaluator.update(
            [FOUND] * 2, [TRUE | {"image_id": 8}, TRUE | {"image_id": 7, "labels": [2]}]
        )
    assert evaluator.compute().counts["images"] == 1


def test_reset_forgets_and_classes_take_their_names():
    evaluator = fed([(FOUND, TRUE)], class_names=["background", "cat"], classes="cat")
    assert evaluator.compute().per_class["AP"] == {"cat": 1}
    evaluator.reset()
    with pytest.raises(InputError, match="no image"):
        evaluator.compute()


def test_soft_masks_in_tensors_are_cut_at_a_half_and_not_kept():
    torch = pytest.importorskip("torch")
    true = torch.zeros(1, 300, 300, dtype=torch.uint8)
    true[:, :100] = 1
    soft = (0.4 + 0.2 * true[:, None]).to(torch.bfloat16).requires_grad_()
    found = {"masks": soft, "scores": torch.tensor([0.5]), "labels": torch.tensor([3])}
    truth = {"masks": true, "labels": torch.tensor([3]), "image_id": torch.tensor([12])}
    evaluator = fed([(found, truth)], kind="mask")
    assert evaluator.compute()["AP"] == 1
    assert len(pickle.dumps(evaluator)) < 4000


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (FOUND | {"scores": [0.9, 0.8]}, "Image '0': the scores"),
        (FOUND | {"scores": [np.nan]}, "Image '0', detection 1: its score is NaN"),
        (FOUND | {"boxes": [[9, 9, 3, 3]]}, "negative size"),
        (FOUND | {"boxes": [[0, 0, 1], [1]]}, "the boxes"),
        (FOUND | {"scores": None}, "scores of its detections are missing"),
    ],
)
def test_bad_batches_name_the_image(found, words):
    with pytest.raises(InputError, match=words):
        Evaluator().update([found], [TRUE])


def test_masks_of_another_size_and_unlike_evaluators_are_refused():
    with pytest.raises(InputError, match="its mask is 3 wide and 3 high, but its image is 4 wide"):
        fed(
            [(FOUND | {"masks": np.ones((1, 3, 3))}, TRUE | {"masks": np.ones((1, 4, 4))})],
            kind="mask",
        )
    with pytest.raises(InputError, match="different options"):
        Evaluator().merge(Evaluator(protocol="voc"))


WORKER = """
import json, pickle, sys
import torch.distributed as dist
from torch.utils.data import DistributedSampler
from meanap.detection import Evaluator

folder, rank = sys.argv[1:]
dist.init_process_group("gloo", f"file://{folder}/meeting", rank=int(rank), world_size=2)
pairs, evaluator = pickle.load(open(f"{folder}/pairs", "rb")), Evaluator()
for index in DistributedSampler(pairs):
    evaluator.update(*([side] for side in pairs[index]))
gathered = [None, None]
dist.all_gather_object(gathered, evaluator)
print(json.dumps(Evaluator().merge(*gathered).compute().to_dict()))
dist.destroy_process_group()
"""


def test_two_distributed_processes_with_padding_give_the_one_shot_result(write, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    pairs = per_image(1)[0][:11]
    folder = write("pairs", pickle.dumps(pairs)).parent
    commands = [[sys.executable, "-c", WORKER, folder, rank] for rank in "01"]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    try:
        printed = [json.loads(worker.communicate(timeout=120)[0]) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    found, truth = zip(*pairs, strict=True)
    assert printed == [evaluate(truth, found).to_dict()] * 2
