import gzip

import pytest

from meanap import InputError
from meanap.io import files


@pytest.mark.parametrize("size", [0, 9, files.HEAD_BYTES - 3, files.HEAD_BYTES, 200_000])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_text_comes_whole_and_without_its_mark(write, size, mark):
    content = (mark + "x" * size).encode()
    for path in write("plain", content), write("packed.gz", gzip.compress(content)):
        with files.open_input(path) as file:
            assert file.read() == b"x" * size


def test_an_archive_that_explodes_is_refused(write, monkeypatch):
    monkeypatch.setattr(files, "FREE_UNPACKED_BYTES", 1 << 20)
    with (
        files.open_input(write("bomb.gz", gzip.compress(bytes(1 << 24)))) as file,
        pytest.raises(InputError, match="unpack it first"),
    ):
        file.read()


def test_a_folder_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="readable file"), files.open_input(tmp_path):
        pass
