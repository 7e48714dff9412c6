import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormwall.defaults import WORKFLOW_ROOT, full_config
from stormwall.errors import InputError
from stormwall.io.sheets import read_sheet
from stormwall.io.tables import read_result, read_table, write_result
from stormwall.settings import config_schema, read_yaml

SCHEMA = read_yaml(WORKFLOW_ROOT / "config/schemas/sheets/samples.schema.yaml")
ROWS = [
    ["sample", "path", "tissue", "microns_per_unit"],
    ["001", "a b", "tumor", "0.5"],
    ["NA", "c", "normal", ""],
    ["Müller_2", "d", "", "2"],
]


def text(rows=ROWS, delimiter="\t", newline="\n"):
    return "".join(delimiter.join(row) + newline for row in rows)


SAVED_AS = {
    "comma": text(delimiter=","),
    "bom and crlf": "\ufeff" + text(newline="\r\n"),
    "semicolons, decimal commas": text(delimiter=";").replace("0.5", "0,5"),
    "header case": text().replace("sample", "Sample").replace("microns_per_unit", "Microns per unit"),
    "stray spaces": text(delimiter=" , "),
    "empty rows and columns": text([[*row, "", ""] for row in [ROWS[0], [""], *ROWS[1:], ["", "", ""]]], ","),
    "title": "Our cohort, second batch\n\n" + text(),
    "british": text().replace("tumor", "Tumour"),
    "decomposed umlaut": text().replace("ü", "u\u0308"),
}


def expected(folder):
    return [
        ("001", str(folder / "a b"), "tumor", 0.5, "001"),
        ("NA", str(folder / "c"), "normal", None, "NA"),
        ("Müller_2", str(folder / "d"), "tumor", 2.0, "Müller_2"),
    ]


def read(path):
    columns = ("sample", "path", "tissue", "microns_per_unit", "patient")
    return [tuple(row[name] for name in columns) for row in read_sheet(path, SCHEMA).values()]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_reads_alike_however_it_was_saved(tmp_path, form):
    (tmp_path / "sheet.txt").write_bytes(SAVED_AS[form].encode())
    assert read(tmp_path / "sheet.txt") == expected(tmp_path)


def test_a_workbook_and_a_gzip_file_read_alike(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the cohort"])
    sheet = book.create_sheet()
    for row in [["Cohort"], ROWS[0], ["001", "a b", "tumor", 0.5], *ROWS[2:]]:
        sheet.append(row)
    book.save(tmp_path / "sheet.xlsx")
    (tmp_path / "sheet.tsv.gz").write_bytes(gzip.compress(text().encode()))
    assert read(tmp_path / "sheet.xlsx") == read(tmp_path / "sheet.tsv.gz") == expected(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sample,folder\na,b\n", "no column `path`"),
        (b"sample,path\na,b\nA,c\n", "line 3, sample A: the name `A` is already used on line 2"),
        (b"sample,path\na,\n", "sample a: 'path' is a required"),
        (b"sample,path\n../a,b\n", "Names become file names"),
        (b"sample,path\na$(b),b\n", "Names become file names"),
        (b"sample,path,tissue\na,b,tumr\n", "'tumr' is not one of"),
        (b"sample,path,group\na,b,early\nc,d,Early\n", "both `early` and `Early`"),
        (b"sample\tpath\tmicrons_per_unit\na\tb\t1,234\n", "thousands or decimals"),
        (b"sample,path,microns_per_unit\na,b,0,5\n", "line 2 has 4 cells"),
        (b"sample,path,Path\na,b,c\n", "appears twice"),
        ("sample,path\nMüller,b\n".encode("cp1252"), "not UTF-8"),
        (b"sample,path\n", "no rows"),
        (b"", "empty"),
    ],
)
def test_a_bad_sheet_names_the_cause(tmp_path, content, cause):
    (tmp_path / "sheet.csv").write_bytes(content)
    with pytest.raises(InputError) as error:
        read(tmp_path / "sheet.csv")
    assert cause in str(error.value)


def test_only_numeric_columns_become_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("id;Age\n007;61,5\nNA;n/a\n")
    table = read_table(tmp_path / "t.csv", required=["id"], numeric=["age"])
    assert table["id"].tolist() == ["007", "NA"]
    np.testing.assert_array_equal(table["age"], [61.5, np.nan])


@given(st.lists(st.text("01NA=+-@' \"üx(", min_size=1).filter(str.strip), min_size=1, max_size=5))
def test_results_keep_text_and_hold_no_formula(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("result") / "t.tsv"
    write_result(pd.DataFrame({"label": labels, "value": -1.5}), path)
    assert read_result(path).to_dict("list") == {"label": labels, "value": [-1.5] * len(labels)}
    for cell in pd.read_csv(path, sep="\t", dtype=str, na_filter=False)["label"]:
        assert cell[0] not in "=+-@" or set(cell[1:]) <= set("01")


def test_an_unknown_config_key_is_refused_with_a_hint():
    with pytest.raises(InputError, match=r"unknown key `training.max_step` \(did you mean `max_steps`"):
        full_config({"training": {"max_step": 5}})


def test_defaults_and_schemas_name_the_same_keys():
    def compare(defaults, schema, path):
        if "properties" in schema and isinstance(defaults, dict):
            assert schema.get("additionalProperties") is False, path
            assert defaults.keys() == schema["properties"].keys(), path
            for key, value in defaults.items():
                compare(value, schema["properties"][key], f"{path}.{key}")

    compare(full_config({}), config_schema(WORKFLOW_ROOT.glob("config/schemas/*.schema.yaml")), "config")
