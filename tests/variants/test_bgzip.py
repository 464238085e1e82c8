import gzip
import io

import numpy as np
import pytest
from calibrank.base.errors import InputError
from calibrank.sources.files.bgzip import BgzipReader
from variant_files import bgzip

CONTENT = np.random.default_rng(0).integers(48, 58, 400_000, dtype=np.uint8).tobytes()
PACKED = bgzip(CONTENT, level=1)


def read(packed, size=1 << 20):
    reader = BgzipReader(io.BytesIO(packed), "scores.gz")
    return b"".join(iter(lambda: reader.read(size), b""))


@pytest.mark.parametrize("size", [1000, 65_536, 100_000, 1 << 22])
def test_reads_of_any_size_give_the_content(size):
    joined = PACKED + bgzip(b"") + bgzip(CONTENT[:5000], block=7)
    assert read(joined, size) == gzip.decompress(joined) == CONTENT + CONTENT[:5000]


@pytest.mark.parametrize("lost", [1, 20, 28, 29, 50_000])
def test_a_file_that_was_cut_short_is_refused(lost):
    with pytest.raises(InputError, match=r"scores\.gz: it was cut short"):
        read(PACKED[:-lost])


@pytest.mark.parametrize("at", [0, 12, 16, 17, 1000, len(PACKED) - 34, len(PACKED) - 31, len(PACKED) - 29])
def test_a_changed_byte_is_noticed(at):
    with pytest.raises(InputError, match="damaged"):
        read(PACKED[:at] + bytes([PACKED[at] ^ 0x55]) + PACKED[at + 1 :])
