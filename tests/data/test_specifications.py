"""What the formats' own specifications allow."""

from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fewgenes as fg

ARFF = "@relation r\n@attribute A numeric\n@attribute class {a,b}\n@data\n"
GCT = '#1.2\n2\t2\nName\tDescription\ts1\ts2\nTime\t"unclosed\t1.5\t2\nOs\tx\t3\t4\n'
PLATFORM = '^PLATFORM = GPL1\n!platform_table_begin\nID\tTitle\tGene Symbol\nTime\t"a, b\tX\nOs\tc\tY\n'


@pytest.mark.parametrize("copies", [1, 100])
def test_arff_comments_quotes_and_escapes(read, copies):
    rows = "1,a % checked, twice\n%2,b\n  3,'it\\'s 5%'\n4,\"b, c\"\n"
    data = read("  % remark\n" * 250 + "  " + ARFF + rows * copies)
    assert data.X["A"].tolist() == [1, 3, 4] * copies
    assert data.y.tolist() == ["a", "it's 5%", "b, c"] * copies


def test_gct_and_soft_have_no_quoting_and_every_row_is_a_gene(read):
    data = read(GCT, annotation=PLATFORM + "!platform_table_end\n")
    assert data.X.to_dict("list") == {"Time": [1.5, 2], "Os": [3, 4]}
    assert data.genes["symbol"].tolist() == ["X", "Y"]


def test_cls_symbols_take_the_declared_names_in_order(read):
    assert read(GCT, "2 2 1\n# tumour normal\nT N\n").y.tolist() == ["tumour", "normal"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ((ARFF + "1,a,{5}\n2,b\n",), "weights"),
        ((GCT, None, PLATFORM), "cut short"),
        ((GCT, "2 2 1\n# tumour normal\nN T\n"), "reads like 'normal'"),
        (("^HEADER\n!Version\t1.2\n^COL_DATA\n",), "ADAT"),
        (("gene,s1,s2\nA\xb5,1,2\n".encode("latin-1"),), "not UTF-8"),
    ],
)
def test_refusal_names_the_cause(read, files, message):
    with pytest.raises(ValueError, match=message):
        read(*files)


def test_geo_free_text_may_hold_any_bytes_and_line_breaks(read):
    series = (
        b'!Series_title\t"10 \xb5M"\n!Sample_geo_accession\tGSM1\tGSM2\n'
        b'!Sample_characteristics_ch1\t"class: a\r"\t"class: b"\n'
        b"!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\nA\t1.5\t2\n!series_matrix_table_end\n"
    )
    assert read(series, label_column="class").y.tolist() == ["a", "b"]


def test_a_hidden_sheet_is_not_chosen(tmp_path):
    book = openpyxl.Workbook()
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for sheet, genes in (book.active, "A"), (hidden, "BCDEF"):
        for row in [["gene", "s1", "s2"], *([gene, 1.5, 2] for gene in genes)]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert fg.read(tmp_path / "book.xlsx").X.columns.tolist() == ["A"]


def test_parquet_decimals_and_bytes(tmp_path):
    table = pd.DataFrame({"sample": [b"s1", b"s2"], "class": [b"a", b"b"], "A": [Decimal("8.126"), Decimal("0.3")]})
    table.to_parquet(tmp_path / "typed.parquet")
    data = fg.read(tmp_path / "typed.parquet", label_column="class")
    assert data.X["A"].to_dict() == {"s1": 8.126, "s2": 0.3}
    assert data.y.tolist() == ["a", "b"]


@pytest.mark.parametrize("kind", [object, "category"])
def test_stray_spaces_in_an_h5ad_make_no_new_donor(tmp_path, kind):
    anndata = pytest.importorskip("anndata")
    cells = pd.DataFrame({"class": [" T", "B"] * 2, "donor": ["d1", "d1 ", "d2", "d2"]}, dtype=object).astype(kind)
    genes = pd.DataFrame(index=pd.Index(["A"], dtype=object))
    adata = anndata.AnnData(np.ones((4, 1)), cells.set_axis(pd.Index(list("abcd"), dtype=object)), genes)
    adata.write_h5ad(tmp_path / "cells.h5ad", convert_strings_to_categoricals=False)
    data = fg.read(tmp_path / "cells.h5ad", label_column="class")
    assert (data.y.tolist(), data.groups.tolist()) == (list("TBTB"), ["d1", "d1", "d2", "d2"])


def test_h5ad_with_two_kinds_of_raw_and_untidy_labels(tmp_path):
    anndata = pytest.importorskip("anndata")
    labels = pd.Series(["T", "t ", "B", "B", "unknown", " ", "nan"], list("abcdefg"), dtype=object)
    cells = pd.DataFrame({"class": labels}, dtype=object).set_axis(labels.index.astype(object))
    genes = pd.DataFrame(index=pd.Index(["A"], dtype=object))
    adata = anndata.AnnData(np.ones((7, 1)), cells, genes, layers={"raw": np.full((7, 1), 2.0)})
    adata.raw = anndata.AnnData(np.full((7, 1), 3.0), cells, genes)
    adata.write_h5ad(path := tmp_path / "cells.h5ad")
    with pytest.raises(ValueError, match=r"both \.raw and a layer"):
        fg.read(path, layer="raw")
    assert [fg.read(path, layer=layer).X.iloc[0, 0] for layer in ("layers/raw", ".raw")] == [2, 3]
    assert fg.read(path, label_column="class").y.tolist() == list("TTBB")
