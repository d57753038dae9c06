"""Element types, as the library and as the frameworks name them."""

import functools
from typing import Any

import numpy as np

# The library's name for a type, and its time unit.
Element = tuple[str, str]

BYTE: Element = ("u8", "")
INDEX: Element = ("i64", "")

FRAMEWORK_NAMES = {
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "bool": "bool",
}
_LIBRARY_NAMES = {theirs: ours for ours, theirs in FRAMEWORK_NAMES.items()}


@functools.cache
def element_of(dtype: Any) -> Element:
    """Of a dtype of NumPy or of PyTorch."""
    if isinstance(dtype, np.dtype) and dtype.kind in "Mm":
        unit, count = np.datetime_data(dtype)
        return dtype.type.__name__, "" if unit == "generic" else f"{count if count > 1 else ''}{unit}"
    name = dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")
    if name not in _LIBRARY_NAMES:
        raise TypeError(f"bitfold takes integers, floats, booleans and times, and not the type {dtype}")
    return _LIBRARY_NAMES[name], ""


@functools.cache
def numpy_dtype(element: Element) -> np.dtype[Any]:
    name, unit = element
    if name == "bf16":
        import ml_dtypes  # NumPy has no such type of its own.

        name = ml_dtypes.bfloat16
    return np.dtype(f"{name}[{unit}]" if unit else FRAMEWORK_NAMES.get(name, name))


def without_time(element: Element) -> Element:
    """Times are counts of their unit in a framework that has no type for them."""
    return element if element[0] in FRAMEWORK_NAMES else INDEX


def is_float(element: Element) -> bool:
    return element[0] in ("f16", "bf16", "f32", "f64")


def describe(element: Element, shape: tuple[int, ...]) -> str:
    name, unit = element
    return f"{FRAMEWORK_NAMES.get(name, name)}{f'[{unit}]' if unit else ''} of shape {shape}"
