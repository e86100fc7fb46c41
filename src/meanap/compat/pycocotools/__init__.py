"""Stands in for pycocotools: `from meanap.compat.pycocotools.coco import COCO`, and so on."""
