# PyTorch for the tests of training loops; lvis as the reference for its protocol.
.venv/bin/pip install -q torch==2.13.0 matplotlib opencv-python-headless
.venv/bin/pip install -q --no-deps lvis
