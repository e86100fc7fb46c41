# XGBoost, for the test of the AP objective outside LightGBM.
.venv/bin/pip install -q xgboost-cpu
