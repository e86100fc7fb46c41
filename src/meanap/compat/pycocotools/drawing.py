"""`COCO.showAnns`. Matplotlib is the caller's, who has put an image on its axes."""

from importlib import import_module
from typing import Any

import numpy as np

OPACITY = 0.4


def show(coco: Any, annotations: list[dict], *, boxes: bool) -> None:
    """Draw each annotation's mask, skeleton and perhaps box, in a colour of its own."""
    for number, annotation in enumerate(annotations):
        if "caption" in annotation:
            print(annotation["caption"])
            continue
        pyplot = import_module("matplotlib.pyplot")
        axes, colour = pyplot.gca(), pyplot.get_cmap("tab20")(number % 20)[:3]
        axes.set_autoscale_on(False)
        outline = annotation.get("segmentation", [])
        if isinstance(outline, list):
            for ring in outline:
                axes.fill(ring[::2], ring[1::2], facecolor=(*colour, OPACITY), edgecolor=colour)
        else:
            axes.imshow(coco.annToMask(annotation)[:, :, None] * np.array([*colour, OPACITY]))
        if "keypoints" in annotation:
            points = np.reshape(annotation["keypoints"], (-1, 3)).astype(float)
            points[points[:, 2] <= 0] = np.nan
            for ends in coco.cats[annotation["category_id"]].get("skeleton", ()):
                axes.plot(*points[np.subtract(ends, 1), :2].T, color=colour)
            axes.plot(*points[:, :2].T, "o", color=colour)
        if boxes:
            left, top, *size = annotation["bbox"]
            axes.add_patch(pyplot.Rectangle((left, top), *size, fill=False, edgecolor=colour))
