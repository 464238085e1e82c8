"""Synthetic files in the layouts in which variant scores and ClinVar are published."""

import struct
import zlib


def bgzip(content, block=65280, level=6):
    """As the bgzip program writes it, with the empty block at the end."""
    blocks = []
    for part in [*(content[at : at + block] for at in range(0, len(content), block)), b""]:
        packed = zlib.compress(part, level, -15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        blocks.append(header + packed + struct.pack("<II", zlib.crc32(part), len(part)))
    return b"".join(blocks)
