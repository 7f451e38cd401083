"""Public files as their makers wrote them. They are not part of the project, so these tests skip without them."""
# ruff: noqa: E501

import numpy as np
import pytest

import fewgenes as fg
from fewgenes.data.coerce import as_dataset
from fewgenes.data.preprocessing import Clip, FoldFilter, Log, StandardizeSamples


@pytest.fixture
def read(shared):
    def read(matrix, labels=None, **options):
        return fg.read(shared / "formats" / matrix, labels and shared / "formats" / labels, **options)

    return read


GOLUB = {"ALL": 27, "AML": 11}
READINGS = [
    ("leukemia_v12_crlf.gct", {"labels": "leukemia_named.cls"}, (48, 200), {"ALL": 24, "AML": 24}, ("AML_24", "31457_at", 786)),
    ("all_aml_test_v12.gct", {"labels": "all_aml_test_01.cls"}, (35, 200), {"ALL": 21, "AML": 14}, ("AML 5 (ML) Relap", "D13627_at", 873)),
    ("l1000_v13.gct", {"label_column": "pert_type"}, (377, 200), {"trt_cp": 328, "ctl_vehicle": 26, "trt_poscon": 23}, ("LJP005_A375_24H_X1_B19:P24", "202630_at", 5.0786)),
    ("all_aml_train_v13_rowstats.gct", {"label_pattern": "^(ALL|AML)"}, (38, 200), GOLUB, ("ALL_R23_B-cell", "D13627_at", 1639)),
    ("all_aml_train.res", {"labels": "all_aml_train_01.cls"}, (38, 200), GOLUB, ("AML_7", "D13627_at", 133)),
    ("GSE20986_series_matrix.txt.gz", {"label_column": "tissue"}, (12, 200), {"iris": 3, "retina": 3, "choroid": 3, "umbilical vein": 3}, ("GSM524664", "1053_at", 9.523183441)),
    ("GDS507.soft.gz", {}, (17, 200), {"RCC": 9, "normal": 8}, ("GSM12448", "222484_s_at", 65403.4)),
    ("colon.arff", {}, (62, 200), {"2": 40, "1": 22}, ("62", "X200", 549.54875)),
    ("lymphoma.arff", {}, (96, 200), {"DLBCL": 46, "CLL": 11, "FL": 9, "NIL": 2}, ("1", "GENE1835X", 0.46)),
    ("featureCounts.txt", {"label_pattern": "HBR|UHR"}, (6, 200), {"HBR": 3, "UHR": 3}, ("/home/mlsi/RNASeq/mapping/UHR_3/UHR_3.bam", "COMT", 175)),
    ("htseq_merged_counts.txt", {}, (6, 5931), None, ("SRR1278968_counts.txt", "CPAR2_701540", 157973)),
    ("r_write_table_counts.tsv", {}, (10, 200), None, ("CASE_3", "TNMD", 2995)),
    ("r_write_table_counts.tsv", {"labels": "r_write_table_coldata.tsv"}, (10, 200), {"CASE": 5, "CTRL": 5}, ("CASE_3", "TNMD", 2995)),
    ("r_write_csv_coread_gex.csv", {"labels": "r_write_csv_coread_subtypes.csv", "label_column": "cms_label"}, (121, 200), {"CMS1": 61, "CMS3": 60}, ("TCGA-F5-6814", "JUNB", 19.0001282369313)),
    ("r_write_csv_coread_gex.csv", {"labels": "r_write_csv_coread_subtypes.csv", "label_column": "msi"}, (118, 200), {"msi": 60, "mss": 58}, ("TCGA-A6-2672", "RNF113A", 21.1956703099278)),
    ("cbioportal_data_expression_median.txt", {}, (526, 6), None, ("TCGA-E2-A1BD-01", "ERCC5", 1.32325)),
    ("cbioportal_data_expression_median.txt", {"labels": "cbioportal_data_clinical_samples.txt", "label_column": "SUBTYPE"}, (501, 6), {"Luminal A": 232, "Luminal B": 129, "basal-like": 80, "Her2 enriched": 58, "Claudin low": 2}, ("TCGA-A1-A0SD-01", "RPS11", 0.765)),
    ("xena_browser_download.tsv", {"label_column": "gender"}, (12, 14), {"FEMALE": 7, "MALE": 5}, ("TCGA-WB-A816-01", "RET", 13.06)),
    ("xena_browser_download.tsv", {"label_pattern": r"-(\d\d)$"}, (12, 14), {"01": 9, "11": 3}, ("TCGA-WB-A816-01", "RET", 13.06)),
    ("kaggle_golub_train.csv", {"labels": "kaggle_golub_actual.csv"}, (38, 200), GOLUB, ("33", "D13627_at", 133)),
    ("kaggle_golub_independent.csv", {"labels": "kaggle_golub_actual.csv"}, (34, 200), {"ALL": 20, "AML": 14}, ("62", "D13627_at", 873)),
    ("depmap_expression.csv", {}, (16, 12), None, ("ACH-000052", "23371", 2.93357)),
    ("depmap_expression.csv", {"labels": "depmap_models_metadata.csv", "label_column": "OncotreeLineage"}, (16, 12), {"Skin": 10, "Bone": 3, "Lung": 2, "Bowel": 1}, ("ACH-000052", "23371", 2.93357)),
    ("supplement_mmc3.xlsx", {}, (58, 1725), None, ("M207.Log2FoldChange", "RTP4", 3.281897)),
]  # fmt: skip


@pytest.mark.parametrize(("matrix", "options", "shape", "classes", "cell"), READINGS, ids=[row[0] for row in READINGS])
def test_reading(read, matrix, options, shape, classes, cell):
    data = read(matrix, **options)
    assert data.X.shape == shape
    assert data.y is None if classes is None else classes.items() <= data.y.value_counts().to_dict().items()
    assert data.X.loc[cell[0], cell[1]] == pytest.approx(cell[2], rel=1e-14)


@pytest.mark.parametrize(
    ("matrix", "gaps", "genes"), [("lymphoma.arff", 902, 146), ("supplement_mmc3.xlsx", 1407, 524)]
)
def test_missing_values_are_kept(read, matrix, gaps, genes):
    is_missing = read(matrix).X.isna()
    assert (is_missing.sum().sum(), is_missing.any().sum()) == (gaps, genes)


def test_annotation_travels(read):
    kidney = read("GDS507.soft.gz", group_column="individual")
    assert kidney.genes.loc["222484_s_at", "symbol"] == "CXCL14"
    assert (kidney.groups.nunique(), kidney.groups.value_counts().eq(2).sum()) == (10, 7)
    plate = read("l1000_v13.gct")
    assert plate.genes.loc["202630_at", "symbol"] == "APPBP2"
    assert plate.samples["mfc_plate_dim"].isna().all()


@pytest.mark.parametrize(("layer", "value"), [(None, -0.301), ("raw", 1.591)])
def test_single_cells(read, layer, value):
    data = read("pbmc68k_reduced.h5ad", label_column="bulk_labels", layer=layer)
    assert data.X.shape == (700, 200)
    assert data.y.value_counts()["CD4+/CD25 T Reg"] == 68
    assert data.X.loc["AAAGCCTGGCTAAC-1", "PARK7"] == pytest.approx(value, abs=5e-4)
    assert any("z-scored" in note for note in data.notes) == (layer is None)


def test_labels_of_another_order_are_refused(read):
    with pytest.raises(ValueError, match="22 of 38"):
        read("all_aml_train_v13_rowstats.gct", "all_aml_train_01.cls")


def test_series_without_a_table_serves_as_labels(read, shared, tmp_path):
    series = "GSE99709_series_matrix.txt.gz"
    with pytest.raises(ValueError, match=r"GSE99709_Stat3RNA-Seq-counts\.csv\.gz"):
        read(series)
    (tmp_path / "counts.csv").write_text(f"gene,{','.join(f'GSM{2650749 + i}' for i in range(12))}\nA{',1' * 12}\n")
    y = fg.read(tmp_path / "counts.csv", shared / "formats" / series, label_column="treated with").y
    assert y.value_counts().to_dict() == {"Vehicle": 6, "100ng/ul CNTF": 6}
    assert y["GSM2650752"] == "100ng/ul CNTF"


def test_xena_clinical_table(shared, tmp_path):
    clinical = shared / "formats" / "xena_LUAD_clinicalMatrix"
    ids = [line.partition("\t")[0] for line in clinical.read_text().splitlines()[1:]]
    rows = [["sample", *ids], *([gene] + ["1.5"] * len(ids) for gene in ("EGFR", "BRAF"))]
    (tmp_path / "matrix").write_text("\n".join("\t".join(row) for row in rows))
    data = fg.read(tmp_path / "matrix", clinical, label_column="sample_type")
    assert data.X.shape == (706 - 63, 2)
    assert data.y.value_counts().tolist() == [520, 120, 2, 1]


def test_golub_recipe(shared):
    raw, published = (np.load(shared / "data" / f"{name}.npz") for name in ("golub", "golub3571"))

    data = as_dataset(raw["X"]).prepare(Clip(100, 16_000), FoldFilter(5, 500), Log(10), StandardizeSamples())
    assert raw["genes"][data.X.columns].tolist() == published["genes"].tolist()
    np.testing.assert_allclose(data.X, published["X"], rtol=0, atol=1e-12)
