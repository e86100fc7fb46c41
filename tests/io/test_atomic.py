import errno
import gzip
import os

import pytest

from meanap import InputError
from meanap.io.atomic import open_output, write_file


def test_a_full_disk_leaves_the_old_file(write):
    path = write("out.txt", "old")
    with pytest.raises(InputError, match=r"out\.txt: No space"), open_output(path) as stream:
        stream.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_links_and_permissions_stay(write, tmp_path):
    target = write("target", "old")
    target.chmod(0o600)
    (tmp_path / "link").symlink_to(target)
    write_file(tmp_path / "link", "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_the_extension_compresses(tmp_path):
    write_file(tmp_path / "out.gz", "é")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == "é"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="folder that exists"):
        write_file(tmp_path / "nowhere/out", "text")
