# Java, the packages of the `spark` extra, and the client that the Spark Connect test needs.
if ! command -v java >/dev/null; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    default-jre-headless >/dev/null
fi
make .venv/with-spark
.venv/bin/pip install -q 'pyspark[connect]'
