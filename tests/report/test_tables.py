import csv

import pytest

from stemnet.report.plots import line_plot
from stemnet.report.tables import print_table, write_csv


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_table_aligns_numbers_and_keeps_text(capsys):
    print_table([{"unit": "[red]a|b", "wer": 12.345}, {"unit": "kks", "rtf": 0.0042}])
    assert capsys.readouterr().out.splitlines() == [
        "| unit      |   wer |    rtf |",
        "| --------- | ----: | -----: |",
        r"| [red]a\|b | 12.35 |        |",
        "| kks       |       | 0.0042 |",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+ler+", "-de", "@a", "\t=1", " =1"])
def test_text_that_looks_like_a_formula_stays_text(tmp_path, text):
    write_csv([{text: text, "gain": -1.5, "word": "ığdır, çorum"}], tmp_path / "table.csv")
    assert read_csv(tmp_path / "table.csv") == [[f"'{text}", "gain", "word"], [f"'{text}", "-1.5", "ığdır, çorum"]]


def test_plot_has_a_panel_per_column_and_shows_names_as_typed(tmp_path):
    names = [r"$\nonsense$", "_kks"]
    rows = [{"unit": unit, "size": size, "wer": 1 / size, "oov": None} for unit in names for size in (1000, 10)]
    line_plot(rows, tmp_path / "plot.svg", x="size", ys=["wer", "oov"], series="unit", log_x=True)
    picture = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert picture.count('id="axes_') == 2
    assert all(name in picture for name in names)
