// A warp moves a record between a frame and shared memory.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/frame_words.hpp"
#include "bitfold/engine/tile.hpp"

namespace bitfold::cuda {

/// Copies `count` words as to(i, from(i)), shared among the lanes. Most records take one or two turns.
template <class From, class To>
BITFOLD_DEVICE void for_each_word(unsigned count, From from, To to) {
  constexpr int kTurnWords = 5;
  BITFOLD_NO_UNROLL
  for (int first = static_cast<int>(Warp::lane()); first < static_cast<int>(count);
       first += kTurnWords * kLanes) {
    const int left = static_cast<int>(count) - first;
    decltype(from(0)) words[kTurnWords] = {};
    BITFOLD_UNROLL
    for (int i = 0; i < kTurnWords; ++i) {
      if (i * int{kLanes} < left) words[i] = from(first + i * int{kLanes});
    }
    BITFOLD_UNROLL
    for (int i = 0; i < kTurnWords; ++i) to(first + i * int{kLanes}, words[i], i * int{kLanes} < left);
  }
}

/// `wait_for_copies` and a sync of the warp end it.
BITFOLD_DEVICE void start_copying(std::uint32_t* words, const std::byte* in, unsigned count) {
  if (BITFOLD_MOSTLY(is_word_aligned(in))) {
    for_each_word(
        count, [](int) { return 0; },
        [&](int i, int, bool is_real) {
          if (is_real) start_copy(words + i, reinterpret_cast<const std::uint32_t*>(in) + i);
        });
  } else {
    for_each_word(
        count, [&](int i) { return load_u32(in + std::ptrdiff_t{4} * i); },
        [&](int i, std::uint32_t word, bool is_real) {
          if (is_real) words[i] = word;
        });
  }
}

}  // namespace bitfold::cuda
