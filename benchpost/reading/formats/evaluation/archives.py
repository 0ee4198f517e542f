"""The JSON members of a zip archive, Zstandard ones included, within the size limit."""

import json
import struct
import zipfile
import zlib
from typing import IO, Any

import pyarrow as pa

from benchpost.basics.errors import InputError
from benchpost.reading.formats import files

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    """Raises `zipfile.BadZipFile` wherever the bytes are damaged."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self._room = stream, name, files.MAX_LOADED_BYTES
        try:
            # A member that was written again comes later, and replaces the first.
            self.members = {one.filename: one for one in zipfile.ZipFile(stream).infolist()}
        except (NotImplementedError, OSError, ValueError, struct.error) as error:
            raise zipfile.BadZipFile from error

    def json(self, name: str) -> Any:
        member = self.members[name]
        self._room -= max(member.file_size, member.compress_size)
        if self._room < 0:
            raise InputError(
                f"{self._name} unpacks to over {files.MAX_LOADED_BYTES >> 20:,} MB, the limit for "
                "its kind.\nExport its scores to a CSV or Parquet file."
            )
        try:
            content = self._unpack(member)
        except (OSError, ValueError, struct.error, zlib.error) as error:
            raise zipfile.BadZipFile from error
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile
        return json.loads(content)

    def _unpack(self, member: zipfile.ZipInfo) -> bytes:
        """Return at most one byte over the stated size, which may be a lie."""
        self._stream.seek(member.header_offset)
        self._stream.seek(sum(_LOCAL_HEADER.unpack(self._stream.read(_LOCAL_HEADER.size))), 1)
        packed, most = self._stream.read(member.compress_size), member.file_size + 1
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
        if member.compress_type == _ZSTANDARD:
            # zipfile reads Zstandard only from Python 3.14.
            return pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read(most)
        return packed
