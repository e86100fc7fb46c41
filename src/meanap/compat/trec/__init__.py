"""What the stand-ins for trec_eval and pytrec_eval share, and the output of the former."""
