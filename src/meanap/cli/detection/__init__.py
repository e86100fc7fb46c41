"""Score object detectors: boxes, masks and keypoints under COCO, VOC or LVIS rules."""

COMMANDS = ["eval", "explain", "diagnose", "reconcile", "compare", "report", "track", "gate"]
