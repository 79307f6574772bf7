"""Keeps the end of a job's output, so that endless printing cannot fill this process's memory."""

import asyncio
import contextlib
import os
from typing import IO

_PIECE_BYTES = 65536


class Tail:
    """The last `limit` bytes of a stream."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = bytearray()
        self.is_truncated = False

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace")

    def _add(self, piece: bytes) -> None:
        self._kept += piece
        if len(self._kept) > self._limit:
            del self._kept[: len(self._kept) - self._limit]
            self.is_truncated = True

    def read(self, stream: IO[bytes] | None) -> None:
        while stream and (piece := os.read(stream.fileno(), _PIECE_BYTES)):
            self._add(piece)

    async def read_async(self, stream: asyncio.StreamReader | None) -> None:
        while stream and (piece := await stream.read(_PIECE_BYTES)):
            self._add(piece)


def feed(stream: IO[bytes] | None, data: bytes | None) -> None:
    """A job need not read its input."""
    if stream:
        with contextlib.suppress(BrokenPipeError), stream:
            stream.write(data or b"")


async def feed_async(stream: asyncio.StreamWriter | None, data: bytes | None) -> None:
    if stream:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            stream.write(data or b"")
            await stream.drain()
        stream.close()
