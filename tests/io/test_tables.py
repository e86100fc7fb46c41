import gzip
import json
import subprocess
import sys

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from meanap import InputError
from meanap.io import records
from meanap.io.files import open_input
from meanap.io.tables import holds_table, is_frame, read_table

ROLES = {"query": ["query_id"], "doc": ["doc_id"], "score": []}
ROWS = [("q1", "007", 1.5), ("q1", "é x", -2.0), ("2", "NA", 0.25)]
RECORDS = [dict(zip(["Query_ID", "doc", "score"], row, strict=True)) for row in ROWS]


def rows(source, **options):
    table = read_table(source, ROLES, **options)
    columns = table.text("query").to_pylist(), table.text("doc").to_pylist(), table.numbers("score")
    return list(zip(*columns, strict=True))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, grid in sheets.items():
        sheet = book.create_sheet(title)
        for row in grid:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "query,doc,score\nq1,007,1.5\nq1,é x,-2\n2,NA,0.25",
        "\ufeffQuery ID\tDOC-ID\tScore \r\nq1\t007\t1.5\r\nq1\té x\t-2\r\n2\tNA\t.25\r\n\r\n",
        "query,doc,score\rq1,007,1.5\rq1,é x,-2\r2,NA,2.5e-1\r",
        "sep=;\nscore;doc;query\n1,5;007;q1\n;;\n\N{MINUS SIGN}2;é x;q1\n0,25;NA;2\n;;\n",
        "Query doc score\n\nBy:,me\nquery,doc,score,\nq1,007,1.5,\n  \nq1,é x,-2,\n2,NA,.25,",
        'query, doc, score\nq1 , "007", +1.5\n\nq1, "é x", -2\n2, NA, 0.25\n',
        '"query","doc","score",note\nq1,"007","1,5","a\n""b"""\nq1,é x,-2,5"\n2,NA,"0,25",\n',
        'query  doc\tscore\n  q1 007   1.5 \nq1 "é x" -2\n# a remark on this\n2\tNA\t0.25\n',
        "query,doc,score\nq1,007,1.5,\nq1,é x,-2,\n2,NA,0.25,\n",
        'query\tdoc\tscore\ttext\nq1\t007\t1.5\t"a\nq1\té x\t-2\t"b\n2\tNA\t0.25\tc\n',
        ",query,doc,score\n0,q1,007,1.5\n1,q1,é x,-2\n2,2,NA,0.25\n",
        "query,doc,score\nq1,007,1.5\nquery,doc,score\nq1,é x,-2\n2,NA,0.25\n",
        'query,doc,score\n "q1", "007",1.5\nq1,é x,-2\n  "2",NA,0.25\n',
        json.dumps(RECORDS, indent=2),
        "\n\n".join(map(json.dumps, RECORDS)).replace('"2"', "2"),
    ],
)
def test_text_as_people_save_it(write, text):
    assert rows(write("table.txt", text)) == ROWS
    assert rows(write("table.txt.gz", gzip.compress(text.encode()))) == ROWS
    with open_input(write("table", text)) as file:
        assert holds_table(file, ROLES)
        assert rows(file) == ROWS


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda r: pd.DataFrame(r).astype(object),
        lambda r: pd.DataFrame(r).astype("category"),
        lambda r: pd.DataFrame(r).set_index(["Query_ID", "doc"]),
        pl.DataFrame,
        pl.LazyFrame,
        lambda r: pl.DataFrame(r).cast({"doc": pl.Categorical}),
        pa.Table.from_pylist,
        pa.RecordBatch.from_pylist,
        lambda r: pa.table(pl.DataFrame(r)),
    ],
)
def test_frames(make):
    assert is_frame(make(RECORDS))
    assert rows(make(RECORDS)) == ROWS


def test_lists_of_records_and_dicts_of_columns():
    assert rows(RECORDS) == rows(pd.DataFrame(RECORDS).to_dict("list")) == ROWS
    assert not any(map(is_frame, [RECORDS, {}, pd.Series([1]), pl.Series([1])]))


def test_parquet_file_and_partitioned_folder(tmp_path):
    table = pa.Table.from_pylist(RECORDS)
    pq.write_table(table, tmp_path / "one")
    pq.write_to_dataset(table, tmp_path / "many", partition_cols=["doc"])
    pq.write_to_dataset(table[:1], tmp_path / "digits", partition_cols=["doc"])
    (tmp_path / "many" / "_SUCCESS").touch()
    assert rows(tmp_path / "one") == ROWS
    assert sorted(rows(tmp_path / "many")) == sorted(ROWS)
    assert rows(tmp_path / "digits") == ROWS[:1]


def test_json_lines_whose_blocks_differ_in_type(write, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 1)
    text = "\n".join(map(json.dumps, RECORDS)).replace('"2"', "2").replace("-2.0", "-2")
    assert rows(write("t.jsonl", text)) == ROWS


def test_workbook_with_a_cover_sheet_a_title_and_mixed_cells(tmp_path):
    grid = [["Results"], [], [None, "query", "doc", "score"], [None, "q1", "007", "1,5"], []]
    grid += [[None, "q1 ", "é x", -2], [None, 2, "NA", "0,25"]]
    assert rows(workbook(tmp_path / "t.xlsx", cover=[["score"]], data=grid)) == ROWS


def test_workbook_whose_queries_are_merged_cells(tmp_path):
    pd.DataFrame(RECORDS).set_index(["Query_ID", "doc"]).to_excel(tmp_path / "t.xlsx")
    assert rows(tmp_path / "t.xlsx") == ROWS


def test_workbook_errors(tmp_path):
    grid = [["Results"], ["query", "doc", "score"], [], ["q", "d", "high"]]
    with pytest.raises(InputError, match="row 4: 'high' under 'score' is not a number"):
        rows(workbook(tmp_path / "t.xlsx", data=grid))
    with pytest.raises(InputError, match=r"several sheets .* 'a', 'b'"):
        rows(workbook(tmp_path / "t.xlsx", a=grid, b=grid))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        rows(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "t.csv",
            "Title\nquery,doc,score\n \n\nq,a,1\n \nq,b,\n",
            "t.csv, row 7: 'score' is empty",
        ),
        ("t.csv", "query,doc,score\nq,a,1\nq,b,n/a\n", "row 3: 'n/a' under 'score' is not a"),
        ("t.csv", "query,doc,score\nq,a,1\nq,b,NaN\n", "row 3: 'NaN' under 'score' is not a"),
        ("t.csv", "query,doc,score\nq,a,1\nTotal,,1\n", "row 3: 'doc' is empty"),
        ("t.csv", "query,doc,score\nq,a,1\nq,b,0,5\n", "row 3: 'q,b,0,5' has 4 fields where"),
        ("t.csv", 'query,doc,score\nq,a,999\nq,b,"1,000"\n', "row 3: '1,000' .* or thousands"),
        ("t.csv", "query;doc;score\nq;a;1.234\nq;b;0,5\n", "row 3: '0,5' .* or thousands"),
        ("t.csv", 'query,doc,score,x\nq,a,1,"b\nq,b,2,"c\n', "line 2: .* quotation mark"),
        ("t.csv", "query,doc,score\nq,é,1\n".encode("latin-1"), "not UTF-8"),
        ("t.csv", "query,doc,score\n".encode("utf-16"), "not UTF-8"),
        ("t.csv", "a;b;c\n1;2;3\n", "no query column among 'a', 'b', 'c'"),
        ("t.csv", "query;doc;score\nq;a;999\nq;b;1.000\n", "row 3: '1.000' .* or thousands"),
        ("t.csv", b"query,doc,score\nq,\xff,1,2\n", "not UTF-8"),
        ("t.csv", "", "is empty"),
        ("t.jsonl", '{"query": 1, "doc": 2, "score": 3}\n\n{"query": 1}', "line 3: 'doc' is empty"),
        ("t.jsonl", '{"query": 1}\n{"query" 1}', "line 2: JSON is malformed"),
        ("t.jsonl", '{"query": 1, "doc": [2], "score": 3}', "'doc' holds lists"),
        ("t.json", '[{"query": 1}, 5]', "record 2: '5' has no named fields"),
        ("t.parquet", "PAR1 cut short", "as Parquet"),
        ("t.xlsx", "query,doc,score", "as a workbook"),
    ],
)
def test_errors_name_the_place_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        rows(write(name, content))


def test_a_header_alone_is_a_table_without_rows(write):
    assert rows(write("t.csv", "query,doc,score")) == []


def test_columns_find_a_header_of_other_names_below_a_title(write):
    path = write("t.csv", "My list\nu;i;p;score\nq;d;1,234;7\n")
    assert rows(path, columns={"query": "u", "doc_id": "i", "score": "P"}) == [("q", "d", 1.234)]


def test_asking_what_a_file_holds_loads_no_pyarrow():
    code = "import sys, meanap.io.tables; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
