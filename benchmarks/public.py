"""Public data for the learning benchmarks, under the folder that MEANAP_REFERENCE_DATA names."""

import os
from pathlib import Path


def reference_data() -> Path:
    if not os.environ.get("MEANAP_REFERENCE_DATA"):
        raise SystemExit("Set MEANAP_REFERENCE_DATA to the folder of public data.")
    return Path(os.environ["MEANAP_REFERENCE_DATA"]).resolve()


def mq2008_folds():
    """LETOR 4.0's five folds, each as features for training, validation and testing."""
    from meanap.learn import load_features

    parts = [reference_data() / "learning" / "mq2008" / f"S{n}.txt.gz" for n in range(1, 6)] * 2
    for k in range(5):
        yield tuple(map(load_features, (parts[k : k + 3], parts[k + 3], parts[k + 4])))


def robust03() -> tuple[Path, dict[str, Path]]:
    """The qrels of TREC 2003's Robust track, and eight of its runs by name."""
    folder = reference_data() / "ranking" / "robust03"
    runs = {path.name.split(".")[1]: path for path in sorted((folder / "runs").iterdir())}
    return folder / "qrels.txt.gz", runs


def fastrank_weights(data, restarts: int, seed: int):
    """Coordinate ascent on MAP by fastrank."""
    import fastrank
    import numpy as np

    request = fastrank.TrainRequest.coordinate_ascent()
    request.measure = "map"
    request.params.num_restarts, request.params.seed, request.params.quiet = restarts, seed, True
    dataset = fastrank.CDataset.from_numpy(data.X.astype(np.float32), data.y, data.query)
    return np.array(dataset.train_model(request).to_dict()["Linear"]["weights"])
