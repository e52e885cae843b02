"""Bodies that are still compressed, unpacked in bounded memory."""

import binascii
import re
import zlib
from collections.abc import Callable

import orjson

from statecast.capture import reasons
from statecast.capture.reasons import Unusable

GZIP = b"\x1f\x8b"
ZSTANDARD = b"\x28\xb5\x2f\xfd"
_DEFLATE = (b"x\x01", b"x\x9c", b"x\xda")
_CHUNKS = re.compile(rb'\[\s*"[A-Za-z0-9+/=",\s]*\]\s*')
_HEX_GZIP = re.compile(rb'\[\s*"1f8b08')
_LARGEST_WINDOW = 2**27  # That of Zstandard's highest level.


def joined_chunks(data: bytes, encoding: str) -> bytes | None:
    """Polly.js stores a binary body as a JSON array of chunks in hex or base64. None for anything else."""
    if not _CHUNKS.fullmatch(data):
        return None
    try:
        chunks = orjson.loads(data)
        if encoding == "base64":
            return b"".join(binascii.a2b_base64(chunk, strict_mode=True) for chunk in chunks)
        return binascii.a2b_hex("".join(chunks)) if encoding == "hex" or _HEX_GZIP.match(data) else None
    except ValueError:
        return None


def decompressed(data: bytes, codec: str, limit: int) -> bytes:
    """Stops soon after `limit` bytes. Producers keep the header of a body that they decoded, so the bytes decide."""
    if data.startswith(GZIP) or (codec == "deflate" and data.startswith(_DEFLATE)):
        return _inflate(data, limit)
    if data.startswith(ZSTANDARD):
        return _unpack_zstandard(data, limit)
    unpack = _UNMARKED.get(codec)
    return unpack(data, limit) if unpack and not _is_text(data) else data


def _is_text(data: bytes) -> bool:
    try:
        return not re.search(r"[\x00-\x08\x0b\x0e-\x1f]", data.decode()[:256])
    except UnicodeDecodeError:
        return False


def _inflate(data: bytes, limit: int, window: int = zlib.MAX_WBITS | 32) -> bytes:
    """The default window takes a gzip or a zlib header."""
    inflater = zlib.decompressobj(window)
    try:
        plain = inflater.decompress(data, limit + 1)
    except zlib.error:
        raise Unusable(reasons.COMPRESSED.format("gzip, and damaged")) from None
    if not inflater.eof and len(plain) <= limit:
        raise Unusable(reasons.TRUNCATED)
    return plain


def _inflate_bare(data: bytes, limit: int) -> bytes:
    return _inflate(data, limit, -zlib.MAX_WBITS)


def _unpack_brotli(data: bytes, limit: int) -> bytes:
    import brotli  # type: ignore[import-untyped]

    unpacker = brotli.Decompressor()
    try:
        plain: bytes = unpacker.process(data, output_buffer_limit=limit + 1)
    except brotli.error:
        plain = b""
    if not unpacker.is_finished() and len(plain) <= limit:
        raise Unusable(reasons.COMPRESSED.format("Brotli"))
    return plain


def _unpack_zstandard(data: bytes, limit: int) -> bytes:
    import zstandard

    unpacker = zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW)
    try:
        plain = unpacker.stream_reader(data, read_across_frames=True).read(limit + 1)
        if len(plain) <= limit:
            # The reader takes a cut frame for a whole one. Its size is now known to be safe.
            (check := unpacker.decompressobj()).decompress(data)
            if not check.eof:
                raise Unusable(reasons.TRUNCATED)
    except zstandard.ZstdError:
        raise Unusable(reasons.COMPRESSED.format("Zstandard")) from None
    return plain


# The formats that open with no signature.
_UNMARKED: dict[str, Callable[[bytes, int], bytes]] = {"br": _unpack_brotli, "deflate": _inflate_bare}
