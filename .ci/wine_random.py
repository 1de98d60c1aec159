"""Writes the bcryptprimitives.dll that Rust wheels import and Wine 8 lacks.

It holds no code: only an export table, which forwards ProcessPrng to advapi32's generator.
"""

import struct
import sys
from pathlib import Path

PAGE, BLOCK = 0x1000, 0x200
LIBRARY, EXPORT, TARGET = (
    b"bcryptprimitives.dll\0",
    b"ProcessPrng\0",
    b"advapi32.SystemFunction036\0",
)

# The section is a directory of 40 bytes, three tables of one entry, and the names.
addresses_at, names_at, ordinals_at, library_at = (PAGE + offset for offset in (40, 44, 48, 50))
export_at = library_at + len(LIBRARY)
section = struct.pack("<12x7I", library_at, 1, 1, 1, addresses_at, names_at, ordinals_at)
section += struct.pack("<IIH", export_at + len(EXPORT), export_at, 0) + LIBRARY + EXPORT + TARGET

headers = [
    b"MZ".ljust(60, b"\0") + struct.pack("<I", 64),
    # A DLL for x86-64, with one section.
    b"PE\0\0" + struct.pack("<HH12xHH", 0x8664, 1, 240, 0x2022),
    # PE32+: its base address and alignments, then the versions of Windows that it needs.
    struct.pack("<H22xQII6H4x", 0x20B, 0x180000000, PAGE, BLOCK, 6, 0, 0, 0, 6, 0),
    # Its sizes, subsystem and flags, its stack and heap, and 16 directories, exports first.
    struct.pack("<II4xHH4Q4xI", 2 * PAGE, BLOCK, 3, 0x160, *[PAGE] * 4, 16),
    struct.pack("<II120x", PAGE, len(section)),
    struct.pack("<8s4I12xI", b".edata", len(section), PAGE, BLOCK, BLOCK, 0x40000040),
]
Path(sys.argv[1]).write_bytes(b"".join(headers).ljust(BLOCK, b"\0") + section.ljust(BLOCK, b"\0"))
