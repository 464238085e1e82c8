import numpy as np
import pyarrow as pa
import pytest
from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.direction import Direction
from calibrank.data.variants import clinvar
from calibrank.data.variants.cells import best_scores
from calibrank.data.variants.keys import usual_builds, variant_columns, variant_keys
from calibrank.sources.columns import as_texts
from calibrank.sources.open import open_source


def texts(*columns):
    return [as_texts(list(column), "ids") for column in columns]


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        (
            "1:100:A:G",
            [
                "1:100:A:G",
                "chr1-100-A-G",
                "1_100_A_G",
                "CHR1:100:a:g",
                "chr1:100A>G",
                "1:100_A/G",
                "chr1_100_A_G_b38",
                "1:99:CAT:CGT",
            ],
        ),
        ("MT:10:A:G", ["M:10:A:G", "chrM:10:A:G", "mt:10:A:G"]),
        ("X:21:A:-", ["x:20:CA:C", "X:20:CAT:CT", "X:20:CAA:CA", "X:21:A:-", "X-21-A--"]),
        ("1:21:-:TT", ["1:20:C:CTT", "1:21:-:TT"]),
        ("UN_KI270742V1:5:A:C", ["chrUn_KI270742v1_5_A_C"]),
        (None, ["rs123", "TP53", "HLA-1-A-B", "1:100", "1:100:A", ":100:A:G", "1:100:A:<DEL>", "1:100:A:*", "-", ""]),
    ],
)
def test_spellings(key, spellings):
    assert variant_keys(texts(spellings)).to_list() == [key] * len(spellings)


def naive_key(chrom, pos, ref, alt):
    chrom, ref, alt = chrom.upper().removeprefix("CHR"), ref.upper(), alt.upper()
    while ref != alt and ref[-1:] == alt[-1:]:
        ref, alt = ref[:-1], alt[:-1]
    while ref != alt and ref[:1] == alt[:1]:
        pos, ref, alt = pos + 1, ref[1:], alt[1:]
    return f"{'MT' if chrom == 'M' else chrom}:{pos}:{ref or '-'}:{alt or '-'}"


def test_keys_are_equal_just_where_naive_ones_are():
    random = np.random.default_rng(0)
    chroms = ["1", "chr1", "M", "MT", "a_long_contig_1", "A_long_contig_1", "a_long_contig_2"]
    alleles = ["".join(random.choice(list("ACac"), n)) for n in random.choice([1, 1, 2, 3, 7, 12], 60)]
    columns = [random.choice(values, 20_000).tolist() for values in (chroms, range(1, 5), alleles, alleles)]
    expected = [naive_key(*row) for row in zip(*columns, strict=True)]
    assert variant_keys(texts(*columns)).to_list() == expected
    numbers, index = _core.VariantIndex.of(_core.variant_keys(texts(*columns)))
    assert len(index) == len(set(expected)) == len(set(zip(numbers.tolist(), expected, strict=True)))
    np.testing.assert_array_equal(index.find(texts(expected)).variants, numbers)


def test_positions_as_other_programs_write_them():
    positions = ["100000", "100000.0", "1e+05", ".", "NA"]
    assert variant_keys(texts("11111", positions, "AAAAA", "GGGGG")).to_list() == ["1:100000:A:G"] * 3 + [None] * 2
    with pytest.raises(InputError, match="'12x'"):
        variant_keys(texts("1", ["12x"], "A", "G"))


def test_usual_names_and_builds():
    assert usual_builds(["#CHROM", "POS", "ID", "REF", "ALT"]) == [("#CHROM", "POS", "REF", "ALT")]
    assert [key[:2] for key in usual_builds(["chr", "hg19_pos", "grch38_pos", "ref", "alt"])] == [
        ("chr", "hg19_pos"),
        ("chr", "grch38_pos"),
    ]
    dbnsfp = ["chr", "pos(1-based)", "ref", "alt", "hg19_chr", "hg19_pos(1-based)", "aapos"]
    assert [key[:2] for key in usual_builds(dbnsfp)] == [("chr", "pos(1-based)"), ("hg19_chr", "hg19_pos(1-based)")]
    assert usual_builds(["gene", "chr", "pos", "score"]) == []


def test_named_columns_count_only_if_they_hold_variants():
    table = open_source(
        {"c": ["1"], "p": [5], "a": ["A"], "b": ["C"], "arm": ["left"], "one": ["1-5-A-C"], "two": ["1:6:A:C"]}
    )
    assert variant_columns(table, ["c", "p", "a", "b"]) == ["c", "p", "a", "b"]
    assert variant_columns(table, ["c", "arm", "a", "b"]) is variant_columns(table, "arm") is None
    with pytest.raises(InputError, match="Several columns"):
        variant_columns(table, None)


@pytest.mark.parametrize(
    ("direction", "expected"),
    [(Direction(), [0.3, 2, 5]), (Direction(False), [0.1, -3, 5]), (Direction(absolute=True), [0.3, -3, 5])],
)
def test_a_cell_gives_its_best_value(direction, expected):
    for cells in (["0.1;.;0.3", "2&-3", "5", ".;.", None], np.array(["0.1,0.3", "2; -3", 5.0, "NA", None], object)):
        np.testing.assert_array_equal(best_scores(cells, "s", direction).to_numpy(), [*expected, np.nan, np.nan])
    with pytest.raises(InputError, match=r"'0\.1;high'"):
        best_scores(["0.1;high"], "s", direction)


def test_clinvars_words():
    labels = [
        "Likely pathogenic",
        "Pathogenic/Likely_pathogenic",
        "benign",
        "Pathogenic|risk_factor",
        "Uncertain significance",
    ]
    np.testing.assert_array_equal(clinvar.classes(labels), [1, 1, 0, np.nan, np.nan])
    assert clinvar.classes(["benign", "malignant"]) is clinvar.classes(["0", "1"]) is None
    reviews = [
        "no_classification_provided",
        "criteria_provided,_conflicting_classifications",
        "criteria provided, multiple submitters, no conflicts",
        "reviewed_by_expert_panel",
        "practice_guideline",
    ]
    assert list(map(clinvar.stars, reviews)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("seed", range(12))
def test_the_sieve_drops_just_the_whole_rows_of_other_variants(seed):
    random, n = np.random.default_rng(seed), 6000
    separator, ending, order = (
        "\t,;|"[seed % 4],
        ["\n", "\r\n"][seed % 3 == 0],
        random.permutation(6) if seed > 5 else np.arange(6),
    )

    def mostly(usual, *odd):
        return np.where(random.random(n) < 0.01, random.choice(odd, n), usual)

    start = random.choice([990, 99_999_500, 199_999_500])
    columns = [
        mostly(np.repeat(["chr1", "chr2"], n // 2), "chrX", "1", "#chr1", "."),
        mostly((start + np.arange(n) // 3 % 1000).astype(str), "1e3", ".", "12a", "0995"),
        mostly(random.choice(list("AC"), n), "a", "AC", "R", "-"),
        mostly(random.choice(list("CGT"), n), "g", "ACC", "*", ""),
        mostly("rs1", "#s1", f"r{separator}1", "x" * 70),
        mostly("0.5", "", "y" * 200, separator),
    ]
    lines = [separator.join(row) + ending for row in zip(*(columns[at] for at in order), strict=True)]
    keyed = texts(columns[0], np.char.replace(columns[1], "12a", "."), *columns[2:4])
    keys, chosen = variant_keys(keyed).to_list(), np.flatnonzero(random.random(n) < 0.05).astype(np.uint32)
    truth = {keys[row] for row in chosen} | {None}
    index = _core.VariantIndex.of(_core.variant_keys([column.take(chosen) for column in keyed]))[1]
    kept = [key in truth or line.count(separator) != 5 or line[0] == "#" for key, line in zip(keys, lines, strict=True)]

    text = "".join(lines).removesuffix(ending * (seed % 2))
    sifted = index.sift(np.frombuffer(text.encode(), np.uint8), [np.argsort(order)[:4].tolist()], ord(separator), 6)
    assert sifted.lines.tobytes().decode().splitlines() == [line.removesuffix(ending) for line in np.array(lines)[kept]]
    assert sifted.n_dropped == n - sum(kept)
    dropped = index.find([column.take(np.flatnonzero(np.logical_not(kept)).astype(np.uint32)) for column in keyed])
    assert set(sifted.near_misses[0].other_alleles) == set(dropped.other_alleles)
    assert set(sifted.near_misses[0].other_bases) == set(dropped.other_bases)
    assert index.sift(np.frombuffer(f'{text}"'.encode(), np.uint8), [[0, 1, 2, 3]], ord(separator), 6) is None


@pytest.mark.parametrize("kind", ["string", "string_view", "dictionary"])
def test_every_layout_of_a_column_gives_the_same_keys(kind):
    random = np.random.default_rng(1)
    alleles = [None, " A ", "ACGT" * 5, *("".join(random.choice(list("ACGT"), n)) for n in random.integers(1, 18, 40))]
    columns = [
        [values[at] for at in random.integers(len(values), size=3000)]
        for values in (["1", "chrX", None], ["7", "123456789", None], alleles, alleles)
    ]
    expected = [
        naive_key(c, int(p), r.strip(), a.strip()) if c and p and r and a else None
        for c, p, r, a in zip(*columns, strict=True)
    ]

    def chunk(cells):
        return pa.array(cells).dictionary_encode() if kind == "dictionary" else pa.array(cells, getattr(pa, kind)())

    chunked = [
        as_texts(pa.chunked_array([chunk(cells[:cut]), chunk(cells[cut:])]), "ids")
        for cells, cut in zip(columns, [100, 512, 700, 2900], strict=True)
    ]
    assert variant_keys(chunked).to_list() == expected
