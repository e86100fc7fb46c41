"""What happens when an executor dies or lacks meanap."""

import os
import signal
from pathlib import Path

import pytest

import meanap
from meanap import InputError
from meanap.spark.cluster import add_up


def test_an_executor_without_meanap_is_named_with_the_remedy(spark):
    def import_without_it(batch):
        raise ModuleNotFoundError("No module named 'meanap'")

    with pytest.raises(InputError, match=r"executors cannot import meanap\. Install the same"):
        add_up(spark.range(1, numPartitions=1), import_without_it, max)


def test_an_executor_with_another_version_is_refused(spark, monkeypatch):
    monkeypatch.setattr(meanap, "__version__", "0.0.1")
    with pytest.raises(InputError, match=r"An executor has meanap .*, not 0\.0\.1"):
        add_up(spark.range(1, numPartitions=1), len, max)


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="finds the executor in /proc")
def test_killing_an_executor_leaves_the_result_unchanged(frame, tables, tmp_path):
    killed, this_test = tmp_path / "killed", os.getpid()

    def Fatal(hits):
        """The first batch to get here kills the executor that it runs under."""
        ancestors = [os.getpid()]
        while ancestors[-1] not in (this_test, 1):
            status = Path(f"/proc/{ancestors[-1]}/stat").read_text()
            ancestors.append(int(status.rpartition(")")[2].split()[1]))
        for pid in ancestors if ancestors[-1] == this_test else []:
            if b"ExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes():
                try:
                    killed.touch(exist_ok=False)
                except FileExistsError:
                    break
                os.kill(pid, signal.SIGKILL)
        return hits.count()

    qrels, run = map(frame, tables())
    survivor = meanap.spark.evaluate(qrels, run.repartition(3), ["AP", Fatal])
    assert killed.exists()
    assert survivor.to_dict() == meanap.spark.evaluate(qrels, run, ["AP", Fatal]).to_dict()
    assert survivor["AP"] == pytest.approx(meanap.evaluate(*tables())["AP"], rel=1e-14)
