"""What instruments and pipelines write: ids, words, families of columns, long tables and wrapped names."""

import numpy as np
import pandas as pd
import pytest

import fewgenes as fg
from fewgenes.data.scale import Scale, apparent_scale

X = pd.DataFrame({"A": [1.5, 2, 9, 9.5], "B": [5, 6.5, 7, 4], "C": [3, 1, 2.5, 2]}, ["s1", "s2", "s3", "s4"])
LABELS = "sample,group\ns1,a\ns2,a\ns3,b\ns4,b\n"


def by_gene(frame=X, **columns):
    return pd.concat([pd.DataFrame(columns), frame.T.reset_index(drop=True)], axis=1).to_csv(index=False)


def assert_read(data, genes="ABC"):
    assert data.X.columns.tolist() == list(genes)
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == list("aabb")


@pytest.mark.parametrize("first", ["CodeClass", "pathway", "gene"])
def test_ids_are_the_names_that_tell_genes_apart(read, first):
    data = read(by_gene(**{first: ["x"] * 3, "probe": list("ABC")}), LABELS)
    assert_read(data)
    assert data.genes[first].tolist() == ["x"] * 3


def test_a_header_that_mostly_repeats_yields_to_a_row(read):
    assert_read(read("sample,x,x,x\nname,A,B,C\n" + X.to_csv(header=False), LABELS))


def test_blank_ids_fall_back_and_every_id_reaches_the_results(read, tmp_path):
    data = read(by_gene(symbol=["", "NA", "C"], Entrez_Gene_Id=[11, 12, 13], UniProt=["P1", "P2", "P3"]), LABELS)
    assert_read(data, ["11", "12", "C"])
    fg.scan(data).save(tmp_path / "result")
    best = pd.read_csv(tmp_path / "result" / "panels.tsv", sep="\t", dtype=str).iloc[0]
    assert best[["gene_1", "Entrez_Gene_Id_1", "UniProt_1"]].tolist() == ["11", "11", "P1"]


@pytest.mark.parametrize("name", ["B", "12", "B (12)"])
def test_an_id_of_two_parts_answers_to_either(read, name):
    result = fg.scan(read(by_gene(gene=["A (11)", "B (12)", "C (13)"]), LABELS), require=[name], max_errors=1)
    assert result.options.require == ("B (12)",)
    assert "B (B" not in repr(result)


@pytest.mark.parametrize(("old", "new"), [("ENSG{}.4", "ENSG{}.7"), ("ENSG{}", "ENSG{}.7"), ("G{0} ({0})", "G{}")])
@pytest.mark.parametrize("steps", [[], [fg.preprocessing.LogCPM()]], ids=["alone", "whole array"])
def test_a_model_matches_other_forms_of_an_id(old, new, steps):
    training, cohort = (X.set_axis([form.format(number) for number in (1, 2, 3)], axis=1) for form in (old, new))
    model = fg.fit(fg.PanelClassifier(max_size=1), training, list("aabb"), steps=steps)
    with pytest.warns(UserWarning, match="another version or form"):
        pd.testing.assert_frame_equal(model.predict(cohort.iloc[:, ::-1]), model.predict(training))


def test_a_model_does_not_choose_between_two_versions():
    model = fg.fit(fg.PanelClassifier(max_size=1), X.rename(columns={"A": "ENSG1.4"}), list("aabb"))
    with pytest.raises(ValueError, match="missing 1 gene"):
        model.predict(X.rename(columns={"A": "ENSG1.5", "B": "ENSG1.6"}))


def test_dates_are_named_and_kept(read):
    data = read(by_gene(gene=["2-Sep", "2021-03-01", "C"]), LABELS)
    assert "turned into dates: '2-Sep', '2021-03-01'" in repr(data)


@pytest.mark.parametrize("word", ["Undetermined", "No Ct", "fail"])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_gene_that_is_mostly_a_word_is_still_a_gene(word, suffix, tmp_path):
    table, path = X.assign(B=[word] * 3 + ["31.5"]).rename_axis("sample"), tmp_path / f"ct{suffix}"
    {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}[suffix](path)
    with pytest.raises(ValueError, match=f"holds '{word}'.*--read-as"):
        fg.read(path)
    assert fg.read(path, read_as={word: 40}).X.equals(X.assign(B=[40, 40, 40, 31.5]))
    assert fg.read(path, read_as=[f"{word.upper()}=NA"]).X["B"].isna().sum() == 3


def test_figures_about_cells_are_no_genes(read):
    figures = dict.fromkeys(["nCount_RNA", "pct_counts_mt", "S.Score", "UMAP_1", "PC_1", "leiden", "Plate"], X["B"])
    data = read(X.assign(**figures, PCA3=1.0, PCTP=2.0).to_csv(index_label="cell"), LABELS)
    assert data.X.columns.tolist() == ["A", "B", "C", "PCA3", "PCTP"]


def families(*forms):
    """The first holds the values."""
    parts = [(X + 10 * at).rename(index=form.format) for at, form in enumerate(forms)]
    return by_gene(pd.concat(parts[::-1]), protein=list("ABC"), Score=[1.5, 2, 3])


FAMILIES = [
    ("LFQ intensity {}", "Intensity {}", "Razor + unique peptides {}", "iBAQ {}", "Sequence coverage {} [%]"),
    ("{}.AVG_Signal", "{}.BEAD_STDERR", "{}.Detection Pval"),
    ("{}", "{}_pvalue"),
    ("{}_count", "{}_FPKM"),
    ("{} level", "{} p-value"),
    ("{}_mean", "{}_sd"),
    ("{}.raw.PG.Quantity", "{}.raw.PG.Qvalue"),
]


@pytest.mark.parametrize("forms", FAMILIES, ids=[forms[0] for forms in FAMILIES])
def test_a_sample_is_counted_once(read, forms):
    assert_read(read(families(*forms), LABELS))
    assert read(families(*forms)).X.shape == (4, 3)


@pytest.mark.parametrize(("forms", "measure"), [(("{}_TPM", "{}_FPKM"), "tpm"), (("{} green", "{} red"), "green")])
def test_the_user_picks_a_family_in_doubt(read, forms, measure):
    with pytest.raises(ValueError, match="--measure"):
        read(families(*forms), LABELS)
    assert_read(read(families(*forms), LABELS, measure=measure))


def test_a_design_is_no_family(read):
    samples = ["CT_1", "CT_2", "SD_1", "SD_2"], ["IFN", "IFN_beta", "TGF", "TGF_beta"]
    for ids in samples:
        assert read(by_gene(X.set_axis(ids), gene=list("ABC"))).X.index.tolist() == ids


def test_indented_rows_above_the_header_describe_the_samples(read):
    above = ",,Class,a,a,b,b,NA\n,,Batch ID,1,2,1,2,Average\n"
    table = by_gene(
        X.T.assign(a=0).T, **{"Alignment ID": list("ABC"), "Mz": [1.5, 2, 3], "Spectrum": ["50:1 60:2"] * 3}
    )
    data = read(above + table, label_column="Class")
    assert_read(data)
    assert data.samples["Batch ID"].tolist() == list("1212")
    assert read(above + table).X.shape == (4, 3)


def test_rounded_intensities_are_not_counts():
    assert apparent_scale(np.rint(np.random.default_rng(0).lognormal(15, 2, (10, 50)))) is Scale.UNLOGGED


def long(sample="Sample Name", gene="Target Name", value="CT"):
    return X.rename_axis(sample).reset_index().melt(sample, var_name=gene, value_name=value)


@pytest.mark.parametrize("names", [("SampleID", "Assay", "NPX"), ("Sample", "Target", "Cq"), ("id", "gene", "z")])
def test_a_long_table(read, names):
    assert_read(read(long(*names).assign(Plate="p1").to_csv(index=False), LABELS))


def test_replicate_wells_give_their_mean(read):
    table = long().assign(group=list("aabb") * 3, **{"Ct SD": 0.1})
    wells = pd.concat([table.assign(CT=table["CT"] + step) for step in (-1, 1)] + [table.assign(CT="Undetermined")])
    wells = pd.concat([wells.assign(Omit=False), table.assign(CT=99, Omit=True)]).assign(Well=range(48))
    text = "* Instrument Type = 7\n" * 45 + "\n" + wells.to_csv(index=False) + ",,Undetermined,,,False,49\n"
    text += "\nAnalysis Type,Singleplex\nConfidence Level,95\n"
    with pytest.raises(ValueError, match="row 's1', column 'A' holds 'Undetermined'"):
        read(text)
    data = read(text, read_as={"Undetermined": None})
    assert_read(data)
    assert "mean of the replicates" in repr(data)


def test_two_assays_or_two_visits_are_no_replicates(read):
    table = long("SampleID", "Assay", "NPX")
    assays = table.assign(OlinkID="OID" + table["Assay"], Assay=table["Assay"].replace("B", "A"))
    assert_read(read(assays.to_csv(index=False), LABELS), ["A", "A#2", "C"])
    with pytest.raises(ValueError, match="differ in 'visit'"):
        read(pd.concat([table.assign(visit=1), table.assign(visit=2)]).to_csv(index=False))


WRAPPINGS = ["/run/{}Aligned.sortedByCoord.out.bam", "star/{}/Aligned.out.bam", "{}.markdup.bam", "{}-01A-11R", "X.{}"]


@pytest.mark.parametrize("form", WRAPPINGS)
@pytest.mark.parametrize("labels", [LABELS + "s11,a\n", LABELS.partition("\n")[2]], ids=["header", "none"])
def test_names_that_wrap_the_ids(read, form, labels):
    wrapped = X.rename(index=form.format).add_prefix("G")
    for text in wrapped.T.to_csv(), wrapped.to_csv():
        data = read(text, labels)
        assert_read(data, ["GA", "GB", "GC"])
        assert "Matched 4 ids" in repr(data)


def test_a_name_is_not_matched_by_a_part_of_its_number_or_in_doubt(read):
    with pytest.raises(ValueError, match="No sample id"):
        read(by_gene(X.rename(index="{}0.bam".format), gene=list("ABC")), LABELS)
    with pytest.raises(ValueError, match="could be 's2', 's1'"):
        read(by_gene(X.rename(index="{}_s1".format), gene=list("ABC")), LABELS)


def test_join_by_patient(read):
    labels, ids = "id,group\nP-1,a\nP-2,b\n", ["P-1-01A", "P-1-11A", "P-2-01A", "P-2-11A"]
    barcodes = by_gene(X.set_axis(ids), gene=list("ABC"))
    with pytest.raises(ValueError, match="--join-by-patient"):
        read(barcodes, labels)
    for text in barcodes, X.assign(donor=["P-1", "P-1", "P-2", "P-2"]).to_csv(index_label="sample"):
        data = read(text, labels, join_by_patient=True)
        assert_read(data)
        assert data.groups.tolist() == ["P-1", "P-1", "P-2", "P-2"]


def test_duplicate_samples_point_to_the_column_that_tells_them_apart(read):
    with pytest.raises(ValueError, match="--where default=Yes"):
        read("sample,default,A\ns1,Yes,1\ns2,Yes,2\ns1,No,3\ns3,Yes,4\n")


@pytest.mark.parametrize("word", ["not reported", "[Not Evaluated]", "'--", "UNKNOWN", "#REF!"])
def test_an_unknown_label_is_no_class(read, word):
    assert read(X.to_csv(), LABELS.replace("s2,a", f"s2,{word}")).y.to_dict() == {"s1": "a", "s3": "b", "s4": "b"}


def test_a_label_table_without_rows_is_named_as_such(read):
    with pytest.raises(ValueError, match="a header, but no rows"):
        read(X.to_csv(), LABELS.splitlines()[0])


def test_unknown_may_be_named_as_a_class(cli, write):
    table = write("cells.csv", X.assign(label=["T", "B", "Unknown", "Unknown"]).to_csv())
    assert "Unknown 2" in cli("scan", table, "--label-column", "label", "--positive", "unknown").stderr
