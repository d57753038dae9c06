"""Arrow's types, by their format strings, and the label in which a frame keeps one."""

from typing import NamedTuple

from ._elements import Element

_PLAIN = {
    **dict(zip("CSILcsilefgb", "u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64 bool".split(), strict=True)),
    **dict.fromkeys(("tdD", "tts", "ttm", "tiM"), "i32"),
    **dict.fromkeys(("ttu", "ttn"), "i64"),
}
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_TIMES: dict[str, Element] = {
    "tdm": ("datetime64", "ms"),
    **{f"ts{letter}": ("datetime64", unit) for letter, unit in _UNITS.items()},
    **{f"tD{letter}": ("timedelta64", unit) for letter, unit in _UNITS.items()},
}
# What the integers of these stand for, as NumPy's dtypes.
COUNTED_TIMES = {"tdD": "M8[D]", **{f"tt{letter}": f"m8[{unit}]" for letter, unit in _UNITS.items()}}
LIST_OFFSETS: dict[str, Element] = {"+l": ("i32", ""), "+L": ("i64", "")}

_PREFIX = "arrow:"
_CHUNKED = "chunked:"


def element_for(format: str) -> Element | None:
    """Nothing for a type that bitfold does not hold. A timestamp's zone follows a colon."""
    return (_PLAIN[format], "") if format in _PLAIN else _TIMES.get(format.partition(":")[0])


def format_for(element: Element) -> str:
    for format in (*_PLAIN, *(f"{key}:" if key.startswith("ts") else key for key in _TIMES if key != "tdm")):
        if element_for(format) == element:
            return format
    raise TypeError(f"the array has nulls, and Arrow has no type for {element[0]} {element[1]}".rstrip())


class Label(NamedTuple):
    """For lists, `format` is that of the list, with "!" if its ids are declared never null."""

    format: str
    is_chunked: bool

    @staticmethod
    def parse(text: str) -> "Label | None":
        if not text.startswith(_PREFIX):
            return None
        rest = text.removeprefix(_PREFIX)
        return Label(rest.removeprefix(_CHUNKED), rest.startswith(_CHUNKED))

    def __str__(self) -> str:
        return f"{_PREFIX}{_CHUNKED if self.is_chunked else ''}{self.format}"
