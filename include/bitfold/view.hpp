// Uses a frame without decompressing it: queries, single values, and tiles. device.cuh has the way into your
// own kernels. Pointers may be host or device memory, and all calls are safe from many threads at once.
#pragma once

#include <array>
#include <concepts>
#include <ranges>
#include <variant>

#include "bitfold/bitfold.hpp"

namespace bitfold {

struct IndexedSegment;
struct TileIndex;

/// Any value of any type, exactly. A time is its count of units.
struct Number : std::variant<std::int64_t, std::uint64_t, double> {
  // NOLINTBEGIN(*-explicit-*)
  template <std::signed_integral T>
  Number(T number) : variant(std::int64_t{number}) {}
  template <std::unsigned_integral T>
  Number(T number) : variant(std::uint64_t{number}) {}
  Number(double number) : variant(number) {}
  // NOLINTEND(*-explicit-*)

  /// It rounds or wraps as a cast does.
  template <class T>
  [[nodiscard]] T as() const {
    return std::visit([](auto number) { return static_cast<T>(number); }, static_cast<const variant&>(*this));
  }
};

/// A range of values. They are compared exactly, whatever the types: 0.1 equals no f32. As in Arrow, NaN lies
/// in no range and so satisfies only what is negated, and a null satisfies nothing. NaT counts as a null.
struct Predicate {
  std::optional<Number> least{};
  std::optional<Number> most{};
  bool excludes_least = false;
  bool excludes_most = false;
  bool is_negated = false;

  static Predicate between(Number least, Number most) { return {least, most}; }
  static Predicate equal(Number value) { return between(value, value); }
  static Predicate not_equal(Number value) { return !equal(value); }
  static Predicate at_least(Number value) { return {.least = value}; }
  static Predicate at_most(Number value) { return {.most = value}; }
  static Predicate above(Number value) { return {.least = value, .excludes_least = true}; }
  static Predicate below(Number value) { return {.most = value, .excludes_most = true}; }
  Predicate operator!() const { return {least, most, excludes_least, excludes_most, !is_negated}; }
};

/// A bit for each value in C order, from the lowest of each byte, as Arrow has booleans.
struct Bitmap {
  std::span<const std::byte> bytes;
  std::uint64_t first_bit = 0;
};

/// Picks the values that satisfy `where` and have their bit set in `mask`. Either may be left out.
struct Filter {
  std::optional<Predicate> where{};
  std::optional<Bitmap> mask{};
};

/// An array that a call has made. One that is nullable has its validity after its values.
struct OwnedArray {
  ArraySpec spec;
  Buffer data;
};

/// A tile on the host. Place p is at x = p % sides[0], and so on, with x fastest.
struct TilePlaces {
  std::uint64_t first_index = 0;
  std::array<std::uint32_t, 3> sides{};
  std::array<std::uint32_t, 3> strides{};
  /// Bit p % 32 of word p / 32 says that place p lies inside the array and is not null. Others hold anything.
  std::array<std::uint32_t, 32> valid{};

  [[nodiscard]] bool is_valid(unsigned place) const { return (valid[place / 32] >> place % 32 & 1) != 0; }
  /// Of a place's value in the array, in C order.
  [[nodiscard]] std::uint64_t index(unsigned place) const {
    const unsigned line = place / sides[0];
    return first_index +
           (place % sides[0] * strides[0] + line % sides[1] * strides[1] + line / sides[1] * strides[2]);
  }
};

template <class T>
struct TileValues : TilePlaces {
  std::array<T, 1024> values;
};

/// A frame that has been checked once, with an index of its tiles and of their extremes. It is immutable and
/// cheap to copy. Its calls run where it lies, and return when they are done; `Execution::device` has no say
/// in them. Results lie on the same side.
class View {
 public:
  /// Decodes and checks all of the frame, which must stay as it is while the view lasts. The view lies where
  /// the frame does, unless `execution.device` names the other side, which then gets a copy.
  explicit View(std::span<const std::byte> frame, const Execution& execution = {});
  /// The same, and keeps the buffer.
  explicit View(const Buffer& frame, const Execution& execution = {});

  [[nodiscard]] const FrameHeader& header() const;
  [[nodiscard]] const ArraySpec& spec() const { return header().spec; }
  [[nodiscard]] Device device() const;

  // These four leave out nulls. The last three give nothing if no value is left.
  [[nodiscard]] std::uint64_t count(const Filter& filter = {}, const Execution& execution = {}) const;
  /// An i64, u64 or double. A sum of integers that does not fit is an error; one of floats is in the order
  /// that docs/queries.md states.
  [[nodiscard]] std::optional<Number> sum(const Filter& filter = {}, const Execution& execution = {}) const;
  /// NaN only if all values are.
  [[nodiscard]] std::optional<Number> min(const Filter& filter = {}, const Execution& execution = {}) const;
  [[nodiscard]] std::optional<Number> max(const Filter& filter = {}, const Execution& execution = {}) const;

  // What the filter picks, in C order. With a mask alone, that includes nulls.
  /// As the bytes of a `Bitmap`: `mask_bytes()` of them, aligned to 4. Returns how many bits are set.
  std::uint64_t mask(const Filter& filter, std::span<std::byte> bitmap,
                     const Execution& execution = {}) const;
  [[nodiscard]] Buffer mask(const Filter& filter, const Execution& execution = {}) const;
  [[nodiscard]] std::uint64_t mask_bytes() const { return (spec().value_count() + 63) / 64 * 8; }
  /// As u64.
  [[nodiscard]] OwnedArray indices(const Filter& filter, const Execution& execution = {}) const;
  [[nodiscard]] OwnedArray values(const Filter& filter, const Execution& execution = {}) const;

  /// The values at indices in C order, as an array of `taken_spec`.
  void take(std::span<const std::uint64_t> indices, std::span<std::byte> values,
            const Execution& execution = {}) const;
  [[nodiscard]] OwnedArray take(std::span<const std::uint64_t> indices,
                                const Execution& execution = {}) const;

  [[nodiscard]] std::uint32_t tile_count() const;

  /// For a view on the host. `T` has the size of the frame's type and is of its kind, or else unsigned for
  /// its bits.
  template <class T>
  [[nodiscard]] TileValues<T> tile(std::uint32_t number) const {
    check_element<T>();
    TileValues<T> tile;
    read_tile(number, tile.values.data(), tile);
    return tile;
  }
  /// A range of all of them, each decoded as it is reached.
  template <class T>
  [[nodiscard]] auto tiles() const {
    return std::views::iota(0U, tile_count()) |
           std::views::transform([view = *this](std::uint32_t number) { return view.tile<T>(number); });
  }

  // For device.cuh:
  using Reads = bool (*)(const ArraySpec&, const IndexedSegment&);
  [[nodiscard]] const TileIndex& index() const;
  [[nodiscard]] bool is_read_by(Reads reads) const;
  void check_kernel(Reads reads) const;
  template <class T>
  void check_element() const {
    check_element(sizeof(T), std::is_unsigned_v<T> ? std::nullopt : std::optional(!std::is_integral_v<T>));
  }

  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  void check_element(std::size_t bytes, std::optional<bool> is_float) const;
  void read_tile(std::uint32_t number, void* values, TilePlaces& places) const;

  std::shared_ptr<const State> state_;
};

}  // namespace bitfold
