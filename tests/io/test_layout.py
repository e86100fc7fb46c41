import pytest

from meanap.io.layout import has_header

ROLES = {"query": ["query_id"], "doc": ["corpus_id"], "score": []}


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (b"query-id\tcorpus-id\tscore\n1\t2\t1\n", True),
        (b"query Q0 doc rank score tag\n1 Q0 d 1 0.5 run\n", True),
        (b"# query,doc,score\n1,2,3\n", True),
        (b"1 Q0 d 1 0.5 run\n", False),
        (b"query Q0 doc 1 0.5 score\n", False),
        (b"# query doc score\n1 0 d 1\n", False),
        (b"#query\titer\tdoc\tscore\n1\t0\td\t1\n", False),
        (b"\x00\xff\x00", False),
        (b"", False),
    ],
)
def test_a_header_is_told_from_rows_and_comments(head, expected):
    assert has_header(head, ROLES) is expected
