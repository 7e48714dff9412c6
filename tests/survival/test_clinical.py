import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormwall.errors import InputError
from stormwall.survival.bulk import read_bulk
from stormwall.survival.clinical import read_clinical


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def biotab(header, *rows):
    lines = [header, header, ["CDE_ID:"] * len(header), *rows]
    return "".join("\t".join(line) + "\n" for line in lines)


def test_deaths_and_later_contacts_in_follow_ups_are_merged(write):
    header = ["bcr_patient_barcode", "vital_status", "last_contact_days_to", "death_days_to"]
    none = "[Not Available]"
    alive = [[f"TCGA-AA-000{n}", "Alive", "100", "[Not Applicable]", f"000{n}"] for n in (1, 2, 3)]
    later = [["TCGA-AA-0001", "Dead", none, "400"], ["TCGA-AA-0001", "Alive", "300", none]]
    later += [["TCGA-AA-0002", "Alive", "250", none], ["TCGA-AA-0003", "Dead", none, "[Discrepancy]"]]
    paths = [write(biotab([*header, "patient_id"], *alive), "a.txt"), write(biotab(header, *later), "b.txt")]
    outcomes = read_clinical(paths)[["os_time", "os_event"]]
    np.testing.assert_array_equal(outcomes, [[400, 1], [250, 0], [np.nan, 1]])


@pytest.mark.parametrize(
    "text",
    [
        "patient,time,event,age,stage\n001,365.25,1,49.5,Stage IIIB\nNA,730.5,0,,IV\n",
        "\ufeffCohort of 2020\r\nPatient ID;Time;Status;Age;Stage\r\n"
        "001;365,25;Dead;49,5;3\r\n\r\nNA;730,5;alive;n/a;4\r\n",
        "PATIENT_ID\tOS_MONTHS\tOS_STATUS\tAGE\tstage\n001\t12\t1:DECEASED\t49.5\tIIIA\nNA\t24\t0:LIVING\t\tIVB\n",
        "id,time (years),vital_status,age,stage\n001,1,deceased,49.5,iii\nNA,2,living,unknown,stage iv\n",
    ],
)
def test_plain_tables_as_people_write_them(write, text):
    table = read_clinical([write(text)])
    assert table.index.tolist() == ["001", "NA"]
    expected = [[365.25, 1, 49.5, 3], [730.5, 0, np.nan, 4]]
    np.testing.assert_allclose(table[["os_time", "os_event", "age", "stage"]], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,time,event\na,1,1\n", "no column `patient`"),
        ("patient,time,event\na,1,2\n", "line 2, column `event`"),
        ("patient,time,event\na,soon,1\n", "line 2, column `time`"),
        ("patient,time\na,1\n", "needs a column `event`"),
        ("patient,age\na,1\n", "survival times"),
        ("patient,time,event\na,1,1\na,2,0\n", "different outcomes"),
        ("patient,time,event,stage\na,1,1,Dukes C\n", "not a stage"),
    ],
)
def test_unclear_tables_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_clinical([write(text)])


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.integers(1, 99)), min_size=1))
def test_follow_ups_in_any_order_give_death_or_the_latest_contact(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("records") / "table.csv"
    lines = [f"p{p},Dead,,{day}" if dead else f"p{p},Alive,{day}," for p, dead, day in records]
    path.write_text("\n".join(["patient,vital_status,days_to_last_followup,days_to_death", *lines]))
    for patient, row in read_clinical([path]).iterrows():
        assert (row["os_event"], row["os_time"]) == max((d, t) for p, d, t in records if f"p{p}" == patient)


def test_biotab_and_cdr_agree_but_for_two_deaths_reported_in_follow_up(real_data):
    raw = read_clinical(sorted((real_data / "tcga/biotab").iterdir()))
    curated = read_clinical([real_data / "tcga/TCGA-CDR_COAD_READ.tsv.gz"])
    assert raw.index.equals(curated.index)
    differing = raw.index[raw["os_event"] != curated["os_event"]]
    assert (len(raw), differing.tolist()) == (629, ["TCGA-CL-4957", "TCGA-F5-6702"])
    assert (raw.loc[differing, "os_event"] == 1).all()


def test_xena_tables_reduce_to_one_row_per_patient(real_data):
    table = read_clinical(sorted((real_data / "tcga/xena_gdc").iterdir()))
    assert (len(table), table["age"].count(), (table["age"] < 50).sum()) == (461, 459, 55)


def test_bulk_samples_become_patients_without_normal_tissue(write):
    header = "sample\tTCGA-AA-0001-01A\tTCGA.AA.0001.01B\tTCGA-AA-0001-11A\tS2\n"
    table = read_bulk([write(header + "MMP11|4320\t2\t4\t9\tNA\nNA\t1\t1\t1\t5\n")])
    expected = pd.DataFrame({"MMP11": [np.nan, 3], "NA": [5, 1]}, ["S2", "TCGA-AA-0001"])
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_names=False)


def test_counts_lose_their_depth(write):
    counts = pd.DataFrame({"a": np.arange(1, 1201)}, [f"G{n}" for n in range(1200)]).eval("b = 7 * a")
    values = read_bulk([write(counts.to_csv())])
    np.testing.assert_allclose(values, [np.log2(1 + 1e6 * counts["a"] / counts["a"].sum())] * 2, rtol=1e-5)


def test_ensembl_ids_need_a_gene_map(write):
    table = write("Ensembl_ID\ta\nENSG01.5\t1\nENSG02.1\t6\nENSG03.2\t2\n")
    with pytest.raises(InputError, match="gene_map"):
        read_bulk([table])
    gene_map = write("id\tgene\nENSG01.4\tA\nENSG02.1\tA\nENSG03.2\tB\n", "map.txt")
    assert read_bulk([table], gene_map).loc["a"].to_dict() == {"A": 6, "B": 2}


def test_the_time_unit_applies_to_your_own_os_time(write):
    table = read_clinical([write("patient,OS.time,OS\nA,12,1\n")], time_unit="months")
    assert table["os_time"].item() == pytest.approx(365.25, abs=0.1)


def test_a_workbook_may_leave_the_cell_over_the_genes_empty(tmp_path):
    pd.DataFrame({"P1": [1.5, 2.5]}, ["A", "B"]).to_excel(tmp_path / "bulk.xlsx")
    assert read_bulk([tmp_path / "bulk.xlsx"], kind="log").loc["P1"].to_dict() == {"A": 1.5, "B": 2.5}
