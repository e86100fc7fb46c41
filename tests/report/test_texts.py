import gzip

import pandas as pd
import pytest

from meanap import InputError
from meanap.report.texts import MAX_LENGTH, read_texts

EXPECTED = {"7": "cheap, quiet hotel"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.tsv", "6\tother\r\n7\tcheap, quiet hotel"),
        ("packed.tsv.gz", gzip.compress(b"7\tcheap, quiet hotel\n")),
        ("quoted.tsv", '"6"\t"other"\r"7"\t"cheap, quiet hotel"\r'),
        ("bare.csv", '7,"cheap, quiet hotel"\n6,other\n'),
        ("spaces.txt", "7 cheap, quiet hotel\n"),
        ("usual.csv", 'id,text\n7,"cheap, quiet hotel"\n'),
        ("terrier.csv", "Query;QID\ncheap, quiet hotel;7\n"),
        ("query.tsv", "query\ttext\n7\tcheap, quiet hotel\n"),
        ("other.csv", 'number,wording\n7,"cheap, quiet hotel"\n'),
        ("beir.jsonl", '{"_id": "7", "text": "cheap, quiet hotel", "metadata": {}}\n'),
        ("map.json", '{"7": "cheap,\\n quiet hotel"}'),
    ],
)
def test_every_usual_file_gives_the_same_text(write, name, content):
    assert read_texts(write(name, content), "query", ["7", "8"]) == EXPECTED


def test_mappings_and_frames_are_read():
    frame = pd.DataFrame({"query_id": [7], "text": ["cheap, quiet hotel"]})
    assert read_texts(frame, "query", ["7"]) == EXPECTED
    assert read_texts({7: "cheap, quiet hotel"}, "query", ["7"]) == EXPECTED


def test_a_document_is_its_title_and_the_start_of_its_text(write):
    path = write("corpus.jsonl", '{"_id": "d", "title": "Hotels", "text": "%s"}\n' % ("a" * 999))
    text = read_texts(path, "doc", ["d"])["d"]
    assert (text[:10], len(text)) == ("Hotels: aa", MAX_LENGTH)


def test_a_file_for_other_ids_is_refused(write):
    with pytest.raises(InputError, match="no text for any query shown, such as 'q7'"):
        read_texts(write("queries.tsv", "7\thotel\n"), "query", ["q7"])
