// Columns that another system encoded, such as Vortex: describe the tree of encodings over the buffers that
// you hold, and decode it from where they lie.
#pragma once

#include <concepts>
#include <memory>

#include "bitfold/plan.hpp"

namespace bitfold {

/// The most levels from a root to a leaf. Slices and frames of reference add none.
inline constexpr unsigned kMaxTreeDepth = 8;
/// How deep run ends and patch indices may lie within others. Each level is searched once for each step of
/// a search of the one above.
inline constexpr unsigned kMaxTreeSearches = 3;

/// How to compute a column of `length()` values of `type()`. It is immutable and cheap to copy.
///
/// A tree refers to its buffers and does not own them. They may be host or device memory, and must be aligned
/// to their type. Building checks types and sizes, and reads no buffer; decoding checks what they hold.
/// Integers wrap around, and a negative number may be passed for any `std::uint64_t` that is a value.
class Tree {
 public:
  /// Plain values.
  static Tree load(Type type, std::span<const std::byte> values);

  /// Integers of `width` bits in the FastLanes layout: whole chunks of 1024 values, of 128 * `width` bytes
  /// each. The column starts `offset` values into the first chunk.
  static Tree unpack(Type type, std::span<const std::byte> packed, unsigned width, std::uint64_t length,
                     unsigned offset = 0);

  /// The integers first + i * step.
  static Tree sequence(Type type, std::uint64_t first, std::uint64_t step, std::uint64_t length);

  /// Copies of the value whose bits are the low ones of `bits`. For a float, use `std::bit_cast`.
  static Tree constant(Type type, std::uint64_t bits, std::uint64_t length);
  static Tree constant(Type type, std::floating_point auto value, std::uint64_t length) = delete;

  /// values[codes[i]].
  static Tree dictionary(const Tree& codes, const Tree& values);

  /// Value i is that of the first run whose end exceeds i + `offset`. Ends rise strictly.
  static Tree run_end(const Tree& ends, const Tree& values, std::uint64_t length, std::uint64_t offset = 0);

  /// ALP-RD's table: top_bits[codes[i]], as u16. `top_bits` has at most 8 entries in host memory, which are
  /// copied. ALP-RD's patches apply to this tree.
  static Tree alp_rd_left(const Tree& codes, std::span<const std::uint16_t> top_bits);

  /// The floats whose bits are left << right_width | right: f32 for a `right` of u32, and f64 for u64.
  static Tree alp_rd(const Tree& left, const Tree& right, unsigned right_width);

  /// This column with values[k] at indices[k] - `offset`. Indices rise strictly.
  [[nodiscard]] Tree patched(const Tree& indices, const Tree& values, std::uint64_t offset = 0) const;

  /// Each integer plus `reference`.
  [[nodiscard]] Tree frame_of_reference(std::uint64_t reference) const;

  /// Unsigned 0, 1, 2, 3 become signed 0, -1, 1, -2.
  [[nodiscard]] Tree zigzag() const;

  /// Each i32 or i64 times 10^f and then times 10^-e, as f32 or f64.
  [[nodiscard]] Tree alp(unsigned e, unsigned f) const;

  /// From one integer type to another or to a time type, as `static_cast` does.
  [[nodiscard]] Tree cast(Type type) const;

  /// Values [begin, end). A slice costs by its own length, and by the patches and runs within its lists
  /// of values, which are checked whole.
  [[nodiscard]] Tree slice(std::uint64_t begin, std::uint64_t end) const;

  [[nodiscard]] Type type() const;
  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] std::uint64_t byte_count() const { return length_ * type_bytes(type()); }

  struct Encoding;
  class Flattener;

 private:
  explicit Tree(Encoding encoding);

  std::shared_ptr<const Encoding> encoding_;
  std::uint64_t first_ = 0;
  std::uint64_t length_ = 0;
  std::uint64_t reference_ = 0;
};

struct TreeItem {
  Tree tree;
  std::span<std::byte> values;  ///< Out: at least `tree.byte_count()` bytes, aligned to its type.
};

/// Decodes trees of any types in one launch, and returns when that is done. Nothing is moved between host and
/// device: all buffers must lie on one side, or be pinned. After an error, the values are unspecified.
void decode(std::span<const TreeItem> items, const Execution& execution = {});
void decode(const Tree& tree, std::span<std::byte> values, const Execution& execution = {});

/// The same, prepared once. It holds the addresses of the buffers and is right for whatever they hold when
/// it runs. It is immutable and cheap to copy.
///
/// Making a plan synchronises. Running a GPU plan only enqueues one memset and one kernel on `stream`; the
/// plan and its buffers must outlive that work. Running a CPU plan returns when it is done.
class TreePlan {
 public:
  explicit TreePlan(std::span<const TreeItem> items, const Execution& execution = {});

  [[nodiscard]] Device device() const;
  [[nodiscard]] std::size_t tree_count() const;

  /// `outcomes` has `tree_count()` entries, in memory that the plan's device can address.
  void decode(Outcome* outcomes, Stream stream = nullptr) const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace bitfold
