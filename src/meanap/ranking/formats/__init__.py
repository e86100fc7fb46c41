"""Each form that qrels and runs come in, turned into the same columns."""
