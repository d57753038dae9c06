// What can be wrong in a run, as one number. The greatest is the first in the array or stream, so both back
// ends report the same one.
#pragma once

#include "bitfold/bare.hpp"
#include "bitfold/engine/portable.hpp"

namespace bitfold::bare {

struct Fault {
  enum class Kind : std::uint8_t {
    wrong_count,
    bad_head,
    not_a_number,
    infinite,
    too_large,
    wrong_size,
    no_room
  };
  static constexpr std::uint64_t kAtEnd = 2 * kMaxValues;

  Kind kind;
  std::uint64_t index = 0;   ///< Of a value or a block.
  std::uint32_t detail = 0;  ///< The head as it is stored.

  BITFOLD_FN void report(Outcome& outcome) const {
    raise_atomically(outcome.fault, ~(index << 24 | static_cast<unsigned>(kind) << 16 | detail));
  }
  static Fault of(const Outcome& outcome) {
    const std::uint64_t bits = ~outcome.fault;
    return {static_cast<Kind>(bits >> 16 & 7), bits >> 24, static_cast<std::uint32_t>(bits & 0xFFFF)};
  }
};

/// Ends a run that wrote a stream of `bytes`, or would have.
BITFOLD_FN void report_written(Outcome& outcome, std::uint64_t bytes, std::uint64_t capacity) {
  outcome.stream_bytes = bytes;
  outcome.given_bytes = capacity;
  if (bytes > capacity) Fault{Fault::Kind::no_room, Fault::kAtEnd}.report(outcome);
}

/// Ends a run whose heads call for `bytes`. That is 0 if the stream ends before its last head.
BITFOLD_FN void report_read(Outcome& outcome, std::uint64_t bytes, std::uint64_t given) {
  outcome.stream_bytes = bytes;
  outcome.given_bytes = given;
  if (bytes != given) Fault{Fault::Kind::wrong_size, Fault::kAtEnd}.report(outcome);
}

}  // namespace bitfold::bare
