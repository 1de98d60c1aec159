"""Records as blobs: JSON, compressed against a fixed dictionary since most are short."""

from __future__ import annotations

import threading
from typing import Generic, TypeVar

import msgspec
import zstandard

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Body
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import Fact, Node

T = TypeVar("T")

# Part of the stored format: with any other dictionary, existing journals cannot be read.
_DICTIONARY = zstandard.ZstdCompressionDict(
    b" the and that with this from which because instead should would there their about into "
    b"file test error function return change update commit branch already without before after "
    b'{"is":"Prompt","text":"{"is":"Prose","text":"{"is":"Read","path":"{"is":"Todo","key":"'
    b'{"is":"Edit","path":"","change":"create","anchors":"","outline":["],"names":["'
    b'{"is":"Command","command":"git ","output":"","exit_code":0,"verdict":"passed"}]'
    b'"failures":[{"message":"","frames":[{"path":"","line":,"column":,"code":"","tool":"'
    b'"check":{"tool":"","targets":["],"filters":["],"links":[{"edge":"part_of","type":"goal"'
    b'{"edge":"implements","type":"task","key":"","rationale":"","context":"","subject":"'
    b'{"id":"","type":"decision","label":"","status":"active","at":,"updated_at":,"importance":0.'
    b'"status":"completed""status":"edited""status":"read""speaker":"user""speaker":"tool"'
    b'"assistant":"codex",{"type":"file","key":"","label":"","evidence":{"event":"",'
    b'"assistant":"claude-code","session":"","speaker":"assistant","at":17,"quote":"","order":'
    b',"branch":"main"},"confidence":0.,"files":["src/',
    dict_type=zstandard.DICT_TYPE_RAWCONTENT,
)


class _Zstd(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1, dict_data=_DICTIONARY).compress
        self.decompress = zstandard.ZstdDecompressor(dict_data=_DICTIONARY).decompress


_zstd = _Zstd()


class DamagedRecord(Exception):
    """A blob in the store is not what was written."""


class Codec(Generic[T]):
    def __init__(self, decoder: msgspec.json.Decoder[T]) -> None:
        self._decoder = decoder

    def encode(self, value: T) -> bytes:
        return _zstd.compress(msgspec.json.encode(value))

    def decode(self, blob: bytes) -> T:
        try:
            return self._decoder.decode(_zstd.decompress(blob))
        except (zstandard.ZstdError, ValueError, TypeError, MemoryError) as error:
            raise DamagedRecord(str(error)) from error


FACTS = Codec(msgspec.json.Decoder(Fact))
CHANGES = Codec(msgspec.json.Decoder(Change))
EXCHANGES = Codec(msgspec.json.Decoder(Exchange))
NODES = Codec(msgspec.json.Decoder(Node))
PAYLOADS = Codec(msgspec.json.Decoder(tuple[str, str, Body]))
"""An event's folder, branch and body. Its other fields are columns."""
