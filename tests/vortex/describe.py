"""Turns a Vortex array into the words that tests/vortex_test.cpp builds a tree from.

A tree is its builder's name, then its numbers and files, then its children. Buffers are saved untouched.
"""

import hashlib
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vortex
from vortex.serde import ArrayContext, SerializedArray

TYPES = "u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64".split()


def save(folder: Path, contents: bytes) -> str:
    name = hashlib.sha256(contents).hexdigest()[:16] + ".bin"
    (folder / name).write_bytes(contents)
    return name


def take_varint(stream: Iterator[int]) -> int | None:
    value = 0
    for count, byte in enumerate(stream):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value
    return None


def protobuf_fields(message: bytes) -> dict[int, Any]:
    """By number. Floats are given as their bits, and nested messages as bytes."""
    fields: dict[int, Any] = {}
    stream = iter(message)
    while (tag := take_varint(stream)) is not None:
        if tag % 8 == 0:
            fields[tag // 8] = take_varint(stream)
        elif tag % 8 == 2:
            fields[tag // 8] = bytes(next(stream) for _ in range(take_varint(stream) or 0))
        else:
            fields[tag // 8] = sum(next(stream) << 8 * i for i in range(8 if tag % 8 == 1 else 4))
    return fields


def scalar_bits(message: bytes) -> int:
    signed_field = 3
    ((number, value),) = protobuf_fields(message).items()
    return int(value >> 1 ^ -(value & 1) if number == signed_field else value) % 2**64


def type_name(dtype: bytes) -> str:
    """A dtype is a FlatBuffer. Its second field is a table, whose first field numbers the primitive type."""

    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from("<" + kind, dtype, at)[0])

    def field(table: int, index: int) -> int:
        offsets = table - number("i", table)
        offset = number("H", offsets + 4 + 2 * index) if 4 + 2 * index < number("H", offsets) else 0
        return table + offset if offset else 0

    link = field(number("I", 0), 1)
    primitive = field(link + number("I", link), 0)
    return TYPES[dtype[primitive] if primitive else 0]


class Level:
    """One encoding of an array. A validity bitmap would be its last child, and is left alone."""

    def __init__(self, description: Any, serialized: Any, folder: Path) -> None:
        self.encoding, self.dtype, self.length, self.metadata, _, children = description
        self.buffers = [buffer.to_pybytes() for buffer in serialized.buffers]
        self.children = [Level(*pair, folder) for pair in zip(children, serialized.children, strict=True)]
        self.folder = folder

    def child(self, index: int) -> str:
        return self.children[index].words()

    def patched(self, column: str, patches: bytes | None, first_child: int) -> str:
        if patches is None:
            return column
        offset = protobuf_fields(patches).get(2, 0)
        return f"patched {offset} {column} {self.child(first_child)} {self.child(first_child + 1)}"

    def words(self) -> str:
        kind = type_name(self.dtype)
        fields = protobuf_fields(self.metadata)
        match self.encoding:
            case "vortex.primitive":
                return f"load {kind} {save(self.folder, self.buffers[0])}"
            case "fastlanes.bitpacked":
                numbers = f"{fields.get(1, 0)} {self.length} {fields.get(2, 0)}"
                packed = f"unpack {kind} {save(self.folder, self.buffers[0])} {numbers}"
                return self.patched(packed, fields.get(3), 0)
            case "vortex.sequence":
                return f"sequence {kind} {scalar_bits(fields[1])} {scalar_bits(fields[2])} {self.length}"
            case "vortex.constant" | "vortex.sparse":
                constant = f"constant {kind} {scalar_bits(self.buffers[0])} {self.length}"
                return self.patched(constant, fields.get(1), 0)
            case "fastlanes.for":
                return f"frame_of_reference {scalar_bits(self.metadata)} {self.child(0)}"
            case "vortex.zigzag":
                return f"zigzag {self.child(0)}"
            case "vortex.dict":
                return f"dictionary {self.child(0)} {self.child(1)}"
            case "vortex.runend":
                return f"run_end {self.length} {fields.get(3, 0)} {self.child(0)} {self.child(1)}"
            case "vortex.alp":
                floats = f"alp {fields.get(1, 0)} {fields.get(2, 0)} {self.child(0)}"
                return self.patched(floats, fields.get(3), 1)
            case "vortex.alprd":
                stream = iter(fields[3])
                top_bits = " ".join(str(take_varint(stream)) for _ in range(fields[2]))
                left = self.patched(f"alp_rd_left {fields[2]} {top_bits} {self.child(0)}", fields.get(5), 2)
                return f"alp_rd {fields[1]} {left} {self.child(1)}"
        raise NotImplementedError(self.encoding)


def describe(array: vortex.Array, folder: Path) -> str:
    serialized = SerializedArray.parse(b"".join(array.serialize(ArrayContext())))
    return Level(array.__vortex_array_metadata__(), serialized, folder).words()
