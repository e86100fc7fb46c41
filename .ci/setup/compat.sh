# The trec_eval program, and the real clients that are run on the stand-ins.
trec_eval=$(.venv/bin/python -c 'from benchmarks import programs; print(programs.trec_eval())')
export PATH="$PATH:$(dirname "$trec_eval")"
.venv/bin/pip install -q torch==2.13.0
.venv/bin/pip install -q torchmetrics ir_datasets matplotlib tqdm
.venv/bin/pip install -q --no-deps beir
