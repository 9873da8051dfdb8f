"""A run's samples, kept in temporary files so that memory does not grow with its length."""

import struct
import threading
import weakref
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from meshflock.core.errors import BackendError
from meshflock.results.recording import Sample

_IN_MEMORY_BYTES = 1_000_000
_ENTRY = struct.Struct(f"<d{len(Sample._fields) - 1}q")
"""A sample's time, and where each of its arrays starts."""
_Stored = tuple[int, NDArray[Any]]


class Samples(Sequence[Sample]):
    """An array that equals the sample's before is stored once. All samples have the same shapes and types."""

    def __init__(self, samples: Iterable[Sample] = ()) -> None:
        self._entries, self._arrays = files = [SpooledTemporaryFile(_IN_MEMORY_BYTES) for _ in range(2)]  # noqa: SIM115
        for file in files:
            weakref.finalize(self, file.close)
        self._lock = threading.Lock()  # Displays read from threads of their own.
        self._count = self._size = 0
        self._last: Sample | None = None
        self._written: dict[int, tuple[int, bytes]] = {}
        """By field, where its latest array starts, and that array. Likewise `_read`."""
        self._read: dict[int, _Stored] = {}
        for sample in samples:
            self.append(sample)

    def append(self, sample: Sample) -> None:
        with self._lock:
            try:
                starts = [self._write(field, array.tobytes()) for field, array in enumerate(sample[1:])]
                self._entries.seek(self._count * _ENTRY.size)
                self._entries.write(_ENTRY.pack(sample.t, *starts))
            except OSError as error:
                raise BackendError(f"the recording cannot be kept in $TMPDIR: {error.strerror}") from error
            self._last, self._count = sample, self._count + 1

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Sample: ...

    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...

    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        if isinstance(index, slice):
            return [self[each] for each in range(self._count)[index]]
        with self._lock:
            index = range(self._count)[index]
            assert self._last
            if index == self._count - 1:
                return self._last
            self._entries.seek(index * _ENTRY.size)
            t, *starts = _ENTRY.unpack(self._entries.read(_ENTRY.size))
            return Sample(t, *map(self._array, range(len(starts)), starts, self._last[1:]))

    def __reduce__(self) -> tuple[type["Samples"], tuple[list[Sample]]]:
        """So that a result can be copied, or returned from a worker process."""
        return Samples, (self[:],)

    def _write(self, field: int, data: bytes) -> int:
        if field not in self._written or self._written[field][1] != data:
            self._arrays.seek(self._size)
            self._arrays.write(data)
            self._written[field], self._size = (self._size, data), self._size + len(data)
        return self._written[field][0]

    def _array(self, field: int, start: int, like: NDArray[Any]) -> NDArray[Any]:
        if field not in self._read or self._read[field][0] != start:
            self._arrays.seek(start)
            self._read[field] = start, np.ndarray(like.shape, like.dtype, bytearray(self._arrays.read(like.nbytes)))
        return self._read[field][1]
