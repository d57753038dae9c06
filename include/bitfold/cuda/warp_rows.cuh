// Where the rows of a tile lie in an array.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/tile.hpp"

namespace bitfold::cuda {

/// A place in an array in global memory, which is written once and so is first to leave the cache.
template <class T>
struct GlobalCursor {
  T* at;

  /// Left to itself, the compiler keeps a second sum and takes twice the instructions.
  BITFOLD_DEVICE void advance(int count) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(at) : "r"(count), "n"(sizeof(T)));
#else
    at += count;
#endif
  }
  BITFOLD_DEVICE std::remove_const_t<T> read() const { return __ldg(at); }
  BITFOLD_DEVICE void write(T value) const { __stcs(at, value); }
};

template <class T>
struct SharedCursor {
  T* at;

  BITFOLD_DEVICE void advance(int count) { at += count; }
  BITFOLD_DEVICE std::remove_const_t<T> read() const { return *at; }
  BITFOLD_DEVICE void write(T value) const { *at = value; }
};

BITFOLD_DEVICE constexpr unsigned lowest_row_bit(unsigned row) {
  return (row & 1) != 0 ? 0 : (row & 2) != 0 ? 1 : (row & 4) != 0 ? 2 : (row & 8) != 0 ? 3 : 4;
}

/// Strides with each row's offset worked out, for shared memory. An address then takes one instruction.
struct ListedStrides {
  alignas(16) std::uint32_t rows[kRows];
  std::uint32_t x;

  /// By a warp.
  BITFOLD_DEVICE void set(TileShape shape, Xyz strides) {
    rows[Warp::lane()] = shape.place(Warp::lane() * kLanes).dot(strides);
    Warp::once([&] { x = strides.x; });
  }
};

/// Calls f(row, cursor) for this lane.
template <class Cursor, class F>
BITFOLD_DEVICE void for_each_row(Cursor cursor, const Strides& strides, F f) {
  cursor.advance(static_cast<int>(Warp::lane() * strides.x));
  const Strides steps = strides;  // `f` might write to it, for all that the compiler knows.
  BITFOLD_UNROLL
  for (unsigned row = 0; row < kRows; ++row) {
    if (row > 0) cursor.advance(steps.row_steps[lowest_row_bit(row)]);
    f(row, cursor);
  }
}

template <class Cursor, class F>
BITFOLD_DEVICE void for_each_row(Cursor cursor, const ListedStrides& strides, F f) {
  cursor.advance(static_cast<int>(Warp::lane() * strides.x));
  BITFOLD_UNROLL
  for (unsigned first = 0; first < kRows; first += 4) {
    const uint4 offsets = *reinterpret_cast<const uint4*>(strides.rows + first);
    f(first, Cursor{cursor.at + offsets.x});
    f(first + 1, Cursor{cursor.at + offsets.y});
    f(first + 2, Cursor{cursor.at + offsets.z});
    f(first + 3, Cursor{cursor.at + offsets.w});
  }
}

}  // namespace bitfold::cuda
