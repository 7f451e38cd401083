"""Whole commands on files laid out as real tools write them. They are not part of the project, so these tests skip
without them. Each case's folder has the command in `cmd`."""

import shlex
import shutil

import pytest

import fewgenes as fg

READ = "10 samples, 8 genes."
SAID = {
    "blank-symbols": [READ, "900100] >"],
    "cbioportal-patient-labels": [READ, "Basal 5, LumA 5", "--join-by-patient"],
    "depmap-symbol-entrez": [READ, "Skin 5, Lung 5", "Every panel holds 'GXA1 (990000)'"],
    "ensembl-versions-predict": ["under another version", "P10\t"],
    "gdc-per-sample-files": [READ, "values from 'unstranded'"],
    "geo-carriage-return": [READ, "case 5, control 5"],
    "maxquant-column-families": [READ, "values from 'LFQ intensity'"],
    "maxquant-decoys": [READ, "Control features lead this scan"],
    "missing-label-words": [READ, "Positive 5, Negative 5", "if GXA1"],
    "msdial-class-row": [READ, "if GXA1 (0)"],
    "nanostring-codeclass": ["Genes: GXA1, GXB2", "Marked 4 control features"],
    "olink-long": [READ, "if GXA1"],
    "salmon-length-scaled": ["use --log-cpm", "cannot be told apart"],
    "seurat-metadata-columns": [READ, "if GXA1"],
    "seuratdisk-raw-names": [READ, "if GXA1"],
    "star-bam-names": [READ, "with 'P01'"],
    "symbols-turned-dates": [READ, "turned into dates", "beats chance"],
    "tcga-barcodes": [READ, "joined by patient"],
    "tenx-folder": [READ, "case 5, control 5"],
}
REFUSED = {
    "qpcr-undetermined-column": ["--read-as Undetermined=40"],
    "somascan-adat": ["ADAT"],
    "spectronaut-filtered": ["--read-as Filtered=NA"],
}


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("case", SAID | REFUSED)
def test_a_command_gives_the_expected_result(case, shared, cli, tmp_path):
    shutil.copytree(shared / "inputs" / case, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    tmp_path.chmod(0o700)
    runs = [cli(*shlex.split(command)[1:]) for command in (tmp_path / "cmd").read_text().split("&&")]
    assert {run.returncode for run in runs} == {2 if case in REFUSED else 0}
    for text in (SAID | REFUSED)[case]:
        assert text in runs[-1].stderr + runs[-1].stdout


SHAPES = {
    "binary.parquet": (6, 1),
    "counts.xls": (6, 8),
    "decimal.parquet": (6, 3),
    "facts.gct": (4, 3),
    "hidden.arff": (199, 1),
    "hidden.xlsx": (6, 3),
    "latin1_series_matrix.txt.gz": (2, 2),
    "null.h5ad": (6, 3),
    "quote.gct": (4, 3),
} | {f"{name}.arff": (4, 2) for name in ("comment", "dquote", "escape", "indent", "long", "name")}


@pytest.mark.parametrize("name", SHAPES)
def test_what_a_specification_allows_is_read(name, shared):
    assert fg.read(shared / "inputs" / "specs" / name).X.shape == SHAPES[name]
