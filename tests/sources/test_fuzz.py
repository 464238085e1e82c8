"""Whatever a file holds, it is read or refused. CALIBRANK_FUZZ sets the number of cases for a longer, random search."""

import os
from contextlib import suppress

import calibrank as cr
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CASES = int(os.environ.get("CALIBRANK_FUZZ", "0"))
fuzz = settings(
    max_examples=CASES or 300,
    derandomize=not CASES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

ODD = ["", " ", "NA", ".", "#N/A", "#", "# x", '"', '""', '"a,b"', '"a\nb"', "a b", "1,5", "1,234", "1.234", "é", "\0", "gene", "X (1)", "-", "inf", "1e999", " 2 ", "+3", "TRUE", "0x1", "1e", "\r", "\x0c", "\xa0"]  # fmt: skip


@st.composite
def nearly_a_table(draw):
    separator, width = draw(st.sampled_from([",", "\t", ";", " ", "  "])), draw(st.integers(1, 3))
    rows = [["gene", "score", "other"][:width]] * draw(st.booleans())
    rows += [[f"G{n}", f"{n}.5", str(n)][:width] for n in range(draw(st.integers(0, 6)))]
    for _ in range(draw(st.integers(0, 3))):
        at, cells = draw(st.integers(0, len(rows))), draw(st.lists(st.sampled_from(ODD), min_size=1, max_size=4))
        if at < len(rows) and draw(st.booleans()):
            column = draw(st.integers(0, len(rows[at]) - 1))
            rows[at] = [*rows[at][:column], cells[0], *rows[at][column + 1 :]]
        else:
            rows.insert(at, cells)
    return draw(st.sampled_from(["\n", "\r\n"])).join(separator.join(row) for row in rows).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@fuzz
@given(nearly_a_table() | st.binary(max_size=40), st.sampled_from(["txt", "gmt", "gmx", "rnk"]))
def test_any_content_is_read_or_refused(folder, content, suffix):
    (path := folder / f"input.{suffix}").write_bytes(content)
    with suppress(cr.CalibrankError):
        result = cr.validate_ranking(path, positive=["G1"])
        assert (
            result.n_rows == result.n_ranked + result.n_unscored + result.n_duplicate_rows <= len(content.splitlines())
        )
    with suppress(cr.CalibrankError):
        assert all(gene and gene == gene.strip() for gene in cr.read_gene_set(path))
