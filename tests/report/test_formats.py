import csv
import math

from meanap.core.table import Marked, Table
from meanap.report.formats import as_csv, as_latex, as_markdown


def one_cell(cell):
    return Table(["name"], [[cell]])


def test_text_cannot_run_as_a_formula():
    table = Table(["=A1", "n"], [["=1+1", -1.5], [" @x", math.nan], ["a,b", Marked(1 / 3)]])
    assert list(csv.reader(as_csv(table).splitlines())) == [
        ["'=A1", "n"],
        ["'=1+1", "-1.5"],
        ["' @x", ""],
        ["a,b", repr(1 / 3)],
    ]


def test_text_cannot_steer_a_terminal_or_a_page():
    assert str(one_cell("\x1b[2J\n")).splitlines()[2] == r"\x1b[2J\n"
    assert "&lt;script&gt;" in one_cell("<script>")._repr_html_()


def test_text_is_not_markup():
    assert as_markdown(one_cell("a|<b>[c](d) @me x_y")).endswith(r"| a\|\<b\>\[c\](d) \@me x_y |")
    assert r"\textbackslash{}input\{x\} 5\% a\_b" in as_latex(one_cell(r"\input{x} 5% a_b"))


def test_the_best_and_the_significant_are_marked():
    table = one_cell(Marked(0.5, best=True, significant=True))
    assert r"**0.5000\***" in as_markdown(table)
    assert r"\textbf{0.5000}$^{*}$" in as_latex(table)


def test_wide_letters_keep_columns_aligned():
    lines = str(Table(["id", "n"], [["猫猫", 1], ["a", 2]])).splitlines()
    assert lines[2:] == ["猫猫  1", "a     2"]
