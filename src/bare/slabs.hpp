// An array cut into slabs: stretches of its memory that hold whole cells and whole blocks. The heads and the
// payloads of a slab are then those of a stream of its own.
#pragma once

#include "bare/explain.hpp"

namespace bitfold::bare {

struct Slab {
  Recipe recipe;
  Origin origin;
};

class Slabs {
 public:
  explicit Slabs(const Recipe& whole);

  /// At least 1.
  [[nodiscard]] std::uint64_t size() const { return stack_count_ * stack_slabs_; }
  [[nodiscard]] Slab operator[](std::uint64_t number) const;

 private:
  const Recipe& whole_;
  Extents
      most_;  ///< Of a slab. Only one axis is cut into several at a time; those before it, into single steps.
  std::uint64_t Extents::* axis_ = &Extents::z;
  std::uint64_t stack_count_ = 1;  ///< Steps along the axes before `axis_`.
  std::uint64_t stack_slabs_ = 1;
};

}  // namespace bitfold::bare
