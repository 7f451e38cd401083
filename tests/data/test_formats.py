"""The formats that have headers of their own."""

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg

GCT = "#1.2\n2\t3\nName\tDescription\ts1\ts2\tGC\nA\tfirst\t1.5\t2\t3\nB\tna\t4\t\t6\n"
SERIES = (
    '!Series_title\t"A study"\n!Series_supplementary_file\t"ftp://example.org/suppl/GSE1_counts.csv.gz"\n\n'
    '!Sample_title\t"s1"\t"s2"\t"GC"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '!Sample_characteristics_ch1\t"tissue: eye"\t"sex: f"\t"tissue: skin"\n'
    '!Sample_characteristics_ch1\t""\t"tissue: eye"\t"sex: m"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n{}!series_matrix_table_end\n'
)
FILES = {
    "GCT 1.2": (GCT, {"labels": "3 2 1\n# eye skin\n0 0 1\n"}),
    "GCT 1.3": (
        "#1.3\n2\t3\t1\t2\nid\tscore\ts1\ts2\ts3\ndose\tna\t1\t-666\t3\ntissue\tna\teye\teye\tskin\n"
        "A\t0.1\t1.5\t2\t3\nB\t0.2\t4\tNaN\t6\n",
        {"label_column": "tissue"},
    ),
    "RES": (
        "Description\tAccession\ts1\t\ts2\t\ts3\n\tscan 1\t\tscan 2\t\tscan 3\n2\n"
        "first\tA\t1.5\tP\t2\tA\t3\tM\nsecond\tB\t4\tP\t\tA\t6\tP\n",
        {"labels": "3 2 1\r\n# skin eye\r\neye eye skin \r\n\r\n"},
    ),
    "series matrix": (SERIES.format('"A"\t1.5\t2\t3\n"B"\t4\tnull\t6\n'), {"label_column": "tissue"}),
    "series matrix as labels": (GCT, {"labels": SERIES.format(""), "label_column": "tissue"}),
    "GDS": (
        "^DATASET = GDS1\n^SUBSET = GDS1_1\n!subset_description = skin\n!subset_sample_id = GSM3\n"
        "!subset_type = disease state\n^SUBSET = GDS1_2\n!subset_description = eye\n!subset_sample_id = GSM2,GSM1\n"
        "!subset_type = disease state\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\tGene ID\n"
        "A\tX\t1.5\t2\t3\t11\nB\tX\t4\tnull\t6\t12\n!dataset_table_end\n",
        {},
    ),
    "ARFF": (
        "% a comment\n@RELATION r\n@ATTRIBUTE 'A' REAL\n@attribute B numeric\n@attribute tissue { eye, skin }\n"
        "@DATA\n1.5,4,'eye'\n% another, with, commas\n2, ?, eye\n3,6,skin\n",
        {},
    ),
}


@pytest.mark.parametrize(("text", "options"), FILES.values(), ids=FILES)
def test_format(read, text, options):
    data = read(text, **options)
    assert data.X.columns.tolist() == ["A", "B"]
    np.testing.assert_array_equal(data.X, [[1.5, 4], [2, np.nan], [3, 6]])
    assert data.y.tolist() == ["eye", "eye", "skin"]


@pytest.mark.parametrize(
    ("names", "labels", "expected"),
    [("x y", "1 1 2", "xxy"), ("0 1", "1 1 0", "110"), ("1 0", "1 1 0", "110"), ("x y", "y x y", "yxy")],
)
def test_cls_with_one_reading(read, names, labels, expected):
    assert "".join(read(GCT, f"3 2 1\n# {names}\n{labels}\n").y) == expected


REFUSED = {
    "CLS with two readings": (GCT, "3 2 1\n# x y\n1 1 0\n", "two ways"),
    "CLS of the wrong length": (GCT, "2 2 1\n# x y\n0 1\n", "2 labels for 3 samples"),
    "continuous CLS": (GCT, "#numeric\n#age\n1 2 3\n", "continuous"),
    "CLS against the names": ("gene,wt1,ko1,ko2\nA,1,2,3\n", "3 2 1\n# wt ko\n0 0 1\n", "'ko1' would be 'wt'"),
    "GCT cut short": (GCT.rpartition("B\t")[0], None, "declares 2 genes but holds 1"),
    "GCT past the limit": (GCT.replace("2\t3\n", "90000000\t3\n", 1), None, "limit is 10,000,000"),
    "series without a table": (SERIES.format(""), None, r"no expression table.*GSE1_counts\.csv\.gz"),
    "series cut short": (SERIES.partition("{}")[0] + '"A"\t1\t2\t3\n', None, "cut short"),
    "sparse ARFF": ("@relation r\n@attribute A real\n@data\n{0 1}\n", None, "sparse"),
}


@pytest.mark.parametrize(("matrix", "labels", "message"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(read, matrix, labels, message):
    with pytest.raises(ValueError, match=message):
        read(matrix, labels)


@pytest.mark.parametrize("name", ["damaged.xlsx", "damaged.parquet", "damaged.h5ad", "counts.rds"])
def test_unreadable_file(write, name):
    with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
        fg.read(write(name, "gene,a\n"))


def test_h5ad(tmp_path):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    counts = np.random.default_rng(0).poisson(3, (40, 5)).astype(np.float32)
    cells = pd.DataFrame(
        {"kind": pd.Categorical(["T", "B", "NK", None] * 10)}, pd.Index([f"c{i}" for i in range(40)], dtype=object)
    )
    genes = pd.DataFrame({"gene_symbols": list("VWXYZ")}, pd.Index(list("ABCDE"), dtype=object), dtype=object)
    cells["kind"] = cells["kind"].cat.set_categories(cells["kind"].cat.categories.astype(object))
    adata = anndata.AnnData(
        (counts - counts.mean(0)) / counts.std(0), cells, genes, layers={"counts": csr_matrix(counts)}
    )
    adata.raw = anndata.AnnData(csr_matrix(np.log1p(counts)), cells, genes)
    adata.write_h5ad(tmp_path / "cells.h5ad")

    scaled = fg.read(tmp_path / "cells.h5ad", label_column="kind")
    assert scaled.X.shape == (30, 5)
    assert scaled.genes["symbol"].tolist() == list("VWXYZ")
    assert any("z-scored" in note and "--layer raw" in note for note in scaled.notes)
    for layer, values in ("counts", counts), ("raw", np.log1p(counts)):
        np.testing.assert_array_equal(
            fg.read(tmp_path / "cells.h5ad", layer=layer, where={"kind": "B"}).X, values[1::4]
        )
    with pytest.raises(ValueError, match="only 'X', 'raw', 'counts'"):
        fg.read(tmp_path / "cells.h5ad", layer="spliced")


def test_h5ad_from_a_newer_anndata(tmp_path):
    anndata = pytest.importorskip("anndata")
    import h5py

    cells, genes = (pd.DataFrame(index=pd.Index(list(ids), dtype=object)) for ids in ("abc", "AB"))
    anndata.AnnData(np.ones((3, 2)), cells, genes, layers={"new": np.ones((3, 2))}).write_h5ad(tmp_path / "cells.h5ad")
    with h5py.File(tmp_path / "cells.h5ad", "r+") as file:
        file["layers/new"].attrs["encoding-type"] = "not-invented-yet"
    with pytest.raises(ValueError, match=r"^Cannot read \S*cells.h5ad: .*pip install --upgrade anndata.*\Z"):
        fg.read(tmp_path / "cells.h5ad", layer="new")
    assert fg.read(tmp_path / "cells.h5ad").X.shape == (3, 2)  # which never opens that layer


def test_leukemia():
    data = fg.datasets.leukemia()
    assert data.X.shape == (38, 5000)
    assert data.y.value_counts().to_dict() == {"ALL": 27, "AML": 11}
    separates = data.X[data.y == "AML"].min() > data.X[data.y == "ALL"].max()
    assert data.genes.loc[separates, "description"].tolist() == ["Zyxin"]
    assert data.X.min().min() == np.log2(20)
