"""Score object detectors: boxes, masks and keypoints.

\b
Examples:
  meanap detection eval truth.json detections.json --per-class
  meanap detection diagnose data.yaml runs/detect/predict/labels
"""

COMMANDS = ["eval", "explain", "diagnose", "reconcile", "compare", "report", "track", "gate"]
