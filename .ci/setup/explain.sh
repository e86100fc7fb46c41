# A browser for the report's tests, tidecv, and the tools whose conventions have presets.
if ! command -v chromium >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends chromium fonts-liberation >/dev/null
fi
.venv/bin/pip install -q playwright ranx xgboost-cpu appdirs opencv-python-headless seaborn \
  lightning-utilities typeguard
.venv/bin/pip install -q --no-deps tidecv torchmetrics pyntcireval

# Only the scoring code of these is run (see tests/tools.py), so their dependencies stay out.
.venv/bin/pip install -q --no-deps --upgrade --target .venv/tools \
  beir==2.2.0 ragas==0.4.3 rectools==0.19.0 sentence-transformers==6.3.0 'ultralytics==8.4.190'
.venv/bin/pip install -q --no-deps --upgrade --target .venv/tools/older 'ultralytics==8.3.253'
# ml_metrics builds only with a setuptools from before 58.
python3 -m venv .venv/tools/builder
.venv/tools/builder/bin/pip install -q 'setuptools<58' wheel
.venv/tools/builder/bin/pip install -q --no-deps --no-build-isolation --upgrade \
  --target .venv/tools ml_metrics
