import gzip

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pytest
import variant_files
from calibrank.base.errors import InputError
from calibrank.data.truth.join import join_truth
from calibrank.data.truth.options import TruthOptions
from calibrank.sources.open import open_source
from calibrank.sources.stacked import Stacked
from sklearn.metrics import roc_auc_score

TABLE = variant_files.variants()
KEY = ["chrom", "pos", "ref", "alt"]
SCORES = TABLE[[*KEY, "score"]]
USED = TABLE[TABLE.listed & (TABLE.stars >= 1) & TABLE.label.notna()]


@pytest.fixture(scope="module")
def clinvar(tmp_path_factory):
    return variant_files.clinvar(tmp_path_factory.mktemp("truth") / "clinvar.vcf.gz", TABLE)


def joined(table, truth, score="score", by=None, **options):
    """The label, score and group of each row, sorted; and the join."""
    join = join_truth(open_source(table), [score], TruthOptions(truth=truth, **options), by=by)
    rows = join.collect()
    groups = [[rows.groups.names[code] for code in rows.groups.codes]] if by else []
    return sorted(
        zip(rows.is_true.tolist(), rows.scores[score].to_numpy().round(3).tolist(), *groups, strict=True)
    ), join


def expected(table, *groups):
    return sorted(
        zip((table.label == 1).tolist(), table.score.round(3).tolist(), *(table[name] for name in groups), strict=True)
    )


@pytest.mark.parametrize(
    ("write", "score", "position"),
    [
        (variant_files.alphamissense, "am_pathogenicity", "POS"),
        (variant_files.cadd, "PHRED", "Pos"),
        (variant_files.revel, "REVEL", "grch38_pos"),
        (variant_files.dbnsfp, "REVEL_score", "pos(1-based)"),
    ],
)
def test_each_published_layout(tmp_path, clinvar, write, score, position):
    rows, join = joined(write(tmp_path / "scores", TABLE), clinvar, score, by="gene")
    assert rows == expected(USED.assign(score=USED.score * (40 if score == "PHRED" else 1)), "gene")
    assert join.columns["id"][1] == position


def test_the_matches_choose_the_build_unless_the_caller_does(tmp_path):
    scores, truth = (
        variant_files.dbnsfp(tmp_path / "dbNSFP.gz", TABLE),
        variant_files.clinvar(tmp_path / "37.vcf.gz", TABLE.assign(pos=TABLE.hg19)),
    )
    rows, join = joined(scores, truth, "SIFT_score", by="genename", higher_is_better=False)
    assert rows == expected(USED.assign(score=1 - USED.score), "gene")
    assert "Those in hg19_pos(1-based) were used" in join.notes[0]
    assert not joined(scores, truth, "REVEL_score", id="hg19_pos(1-based)")[1].notes
    with pytest.raises(InputError, match="genome builds: the reference base differs"):
        joined(scores, truth, "REVEL_score", id="pos(1-based)")


def test_a_build_whose_positions_never_meet_is_refused(clinvar):
    with pytest.raises(InputError, match="genome builds: none match"):
        joined(SCORES.assign(pos=SCORES.pos + 10**6), clinvar)


def as_dask(table, folder):
    return pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=5)


def as_parquet(table, folder):
    table.to_parquet(folder / "scores.parquet", row_group_size=500)
    return folder / "scores.parquet"


def as_text(**options):
    def save(table, folder):
        table.to_csv(folder / "scores.txt", **{"index": False} | options)
        return folder / "scores.txt"

    return save


def as_files(table, folder):
    for chrom, rows in table.groupby("chrom"):
        (folder / f"chr{chrom}.gz").write_bytes(gzip.compress(rows.to_csv(sep="\t", index=False).encode(), 1))
    return Stacked([open_source(file) for file in sorted(folder.glob("chr*.gz"))])


def as_ids(table, folder):
    return {
        "name": "chr" + table.chrom + "-" + table.pos.astype(str) + "-" + table.ref.str.lower() + "-" + table.alt,
        "score": table.score,
    }


FORMS = {
    "pandas": lambda table, _: table,
    "polars": lambda table, _: pl.from_pandas(table),
    "Dask": as_dask,
    "Parquet": as_parquet,
    "CSV": as_text(),
    "key last, CRLF": as_text(columns=["score", *KEY], lineterminator="\r\n"),
    "quoted": as_text(quoting=2),
    "decimal commas": as_text(sep=";", decimal=","),
    "spaces": as_text(sep=" "),
    "a file for each chromosome": as_files,
    "one column": as_ids,
    "one column in a file": lambda table, folder: as_text(sep="\t")(pd.DataFrame(as_ids(table, folder)), folder),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_table_in_any_order(tmp_path, clinvar, form):
    repeated = pd.concat([SCORES, SCORES.assign(score=SCORES.score - 1).iloc[::3]]).sample(frac=1, random_state=0)
    rows, join = joined(FORMS[form](repeated.reset_index(drop=True), tmp_path), clinvar)
    assert rows == expected(USED)
    assert join.counts["score_rows"] == len(repeated)


def test_each_variant_of_the_truth_is_counted_under_one_reason(clinvar):
    site = TABLE.pos % 10
    scores = SCORES.assign(ref=SCORES.ref.where(site != 1, "N"))[(site != 2) & ((site != 3) | (TABLE.index % 3 == 0))]
    counts, used, listed = joined(scores, clinvar)[1].counts, USED.pos % 10, TABLE[TABLE.listed]
    reasons = {
        "matched": len(USED[~used.isin([1, 2]) & ((used != 3) | (USED.index % 3 == 0))]),
        "neither_pathogenic_nor_benign": listed.label.isna().sum(),
        "too_few_stars": (listed.label.notna() & (listed.stars == 0)).sum(),
        "position_not_in_scores": (used == 2).sum(),
        "allele_not_in_scores": ((used == 3) & (USED.index % 3 != 0)).sum(),
        "reference_base_differs": (used == 1).sum(),
    }
    assert {name: counts[name] for name in reasons} == reasons
    assert sum(reasons.values()) == counts["truth_variants"] == len(listed)


@pytest.mark.parametrize("least", range(5))
def test_min_stars(clinvar, least):
    assert joined(SCORES, clinvar, min_stars=least)[0] == expected(
        TABLE[TABLE.listed & (TABLE.stars >= least)].dropna()
    )


def test_any_table_of_labels_is_a_truth():
    truth = USED[KEY].assign(
        y=USED.label, words=USED.kind.str.replace("_", " "), effect=np.where(USED.label, "harm", "none")
    )
    for options in ({"label": "y"}, {"label": "words"}, {"label": "effect", "event": "harm"}):
        assert joined(SCORES, truth, **options)[0] == expected(USED)
    with pytest.raises(InputError, match="event="):
        joined(SCORES, truth, label="effect")
    with pytest.raises(InputError, match="CLNREVSTAT"):
        joined(SCORES, truth, label="y", min_stars=2)
    rows, join = joined(SCORES, pd.concat([truth, truth.head(9), truth.head(5).assign(y=1 - truth.y)]), label="y")
    assert (rows, join.counts["listed_with_both_labels"]) == (expected(USED.iloc[5:]), 5)


def test_groups_that_both_tables_have_are_joined_on():
    scores = pd.concat([SCORES.assign(patient="a"), SCORES.assign(patient="b", score=SCORES.score + 1)])
    truth = pd.concat(
        [
            USED.assign(patient="a").head(50),
            USED.assign(patient="b", label=1 - USED.label, score=USED.score + 1).head(80),
        ]
    )
    assert joined(scores, truth.drop(columns="score"), by="patient", label="label")[0] == expected(truth, "patient")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: variant_files.bgzip(text)[:-28], "cut short"),
        (lambda text: gzip.compress(text, 1)[:-5000], "cut short"),
        (lambda text: variant_files.bgzip(text + b"X\t5\tA\n" + text[-text[::-1].index(b"\n", 1) :]), "6,?002"),
        (lambda text: variant_files.bgzip(text + b"X\t5\tA\tC\t0.5\tmore\n"), "6,?002"),
        (lambda text: variant_files.bgzip(text + b"X\tfive\tA\tC\t0.5\n"), "'five'"),
    ],
)
def test_a_spoilt_file_is_refused_even_where_no_label_is_near(tmp_path, clinvar, spoil, message):
    (tmp_path / "scores.gz").write_bytes(spoil(SCORES.to_csv(sep="\t", index=False).encode()))
    with pytest.raises(InputError, match=message):
        joined(tmp_path / "scores.gz", clinvar)


def test_scores_without_variants_are_refused(clinvar):
    with pytest.raises(InputError, match="id="):
        joined(TABLE[["gene", "score"]], clinvar)


def test_a_reference_of_variants_is_looked_up(tmp_path, clinvar):
    population = TABLE[~TABLE.listed]
    file = variant_files.clinvar(tmp_path / "population.vcf.gz", population.assign(listed=True))
    results = [
        cr.evidence_thresholds(SCORES, truth=clinvar, score="score", reference=given, n_resamples=20)
        for given in (file, population, population.score)
    ]
    assert {(result.n_reference, str(result.levels)) for result in results} == {
        (len(population), str(results[0].levels))
    }


@pytest.mark.parametrize("form", ["pandas", "Dask", "dbNSFP"])
def test_clinvar_as_the_controls_of_a_ranking(tmp_path, clinvar, form):
    table = (
        variant_files.dbnsfp(tmp_path / "dbNSFP.gz", TABLE)
        if form == "dbNSFP"
        else FORMS[form](SCORES.rename(columns={"score": "REVEL_score"}), tmp_path)
    )
    report = cr.validate_ranking(table, positive=clinvar, negative=clinvar, score="REVEL_score").to_dict()
    assert (report["positive"]["n_found"], report["negative"]["n_found"]) == (
        (USED.label == 1).sum(),
        (USED.label == 0).sum(),
    )
    assert report["positive"]["auc"] == pytest.approx(
        roc_auc_score(TABLE.index.isin(USED.index[USED.label == 1]), TABLE.score)
    )


def test_a_list_of_variants_as_controls_and_genes_beside_variants():
    top = TABLE.nlargest(20, "score")
    report = cr.validate_ranking(SCORES, positive=list(as_ids(top, None)["name"]), score="score").to_dict()
    assert report["positive"]["n_found"] == 20
    report = cr.validate_ranking(TABLE[[*KEY, "gene", "score"]], positive=["GENE1", "GENE2"], score="score").to_dict()
    assert report["positive"]["n_found"] == 2


LABELLED = USED[KEY].assign(words=np.where(USED.label == 1, "Likely pathogenic", "Likely benign"))
AUC = roc_auc_score(USED.label, USED.score.round(3))


def auc_of(table, **options):
    result = cr.benchmark_scores(table, scores="score", n_resamples=0, **options)
    return result.estimates()["roc_auc"]["score"].value


@pytest.mark.parametrize(
    "written",
    [lambda n: f"1e-{20_000 - n}", lambda n: f"{n + 0.5:,}", lambda n: f"{n},5", lambda n: f"\u2212{20_000 - n}"],
    ids=["beyond a float", "thousands", "decimal commas", "minus sign"],
)
def test_scores_of_variants_are_written_as_any_numbers_are(tmp_path, written):
    table = LABELLED.assign(score=[written(round(1000 * score) + 10_000) for score in USED.score.round(3)])
    table.to_csv(path := tmp_path / "scores.tsv", sep="\t", index=False)
    assert auc_of(path, truth=LABELLED, label="words") == pytest.approx(AUC)
    assert auc_of(path, label="words") == pytest.approx(AUC)
    ranking = cr.validate_ranking(path, score="score", positive=USED.loc[USED.label == 1, KEY])
    assert ranking.positive.auc == pytest.approx(AUC)


def test_a_cell_of_several_scores_may_come_late_and_in_only_one_file(tmp_path):
    table = LABELLED.assign(score=USED.score.round(3).astype(str))
    table.iloc[-1, -1] += ";.;-9"
    paths = [tmp_path / "first.tsv", tmp_path / "second.tsv"]
    for path, part in zip(paths, (table[:20], table[20:]), strict=True):
        part.to_csv(path, sep="\t", index=False)
    assert auc_of(paths, truth=LABELLED, label="words") == pytest.approx(AUC)
    assert auc_of(paths, label="words") == pytest.approx(AUC)


def test_a_variant_with_several_rows_counts_once_beside_its_own_label():
    table = LABELLED.assign(score=USED.score.round(3))
    table = pd.concat([table, table.assign(score=-9.0, chrom="chr" + table.chrom.astype(str))])
    assert auc_of(table, label="words") == pytest.approx(AUC)
    evidence = cr.evidence_thresholds(table, label="words", score="score", n_resamples=20)
    assert evidence.n_pathogenic + evidence.n_benign == len(USED)


@pytest.mark.parametrize("space", ["\u00a0", "-", "  "])
def test_clinical_words_may_be_spaced_in_any_way(space):
    table = LABELLED.assign(score=USED.score.round(3), words=LABELLED.words.str.replace(" ", space))
    assert auc_of(table, label="words") == pytest.approx(AUC)


def test_benign_variants_never_count_as_true_for_want_of_a_label():
    with pytest.raises(InputError, match="'words' calls some rows pathogenic and others benign"):
        auc_of(SCORES, truth=LABELLED)
    with pytest.raises(InputError, match="'words' calls some rows pathogenic and others benign"):
        cr.validate_ranking(SCORES, score="score", positive=LABELLED)


def test_a_truth_of_headings_alone_is_called_so(tmp_path):
    (tmp_path / "truth.csv").write_text("chrom,pos,ref,alt\n")
    with pytest.raises(InputError, match="has a header but no rows"):
        auc_of(SCORES, truth=tmp_path / "truth.csv")
