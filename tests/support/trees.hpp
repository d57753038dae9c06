// Trees for known values, over buffers that are encoded by other means than the library's.
#pragma once

#include "support/suite.hpp"

namespace bitfold::test {

/// The bits of each value. Those above its type do not count.
using Words = std::vector<std::uint64_t>;

inline constexpr std::array kIntegerTypes{Type::u8, Type::u16, Type::u32, Type::u64,
                                          Type::i8, Type::i16, Type::i32, Type::i64};

Words words_of(std::size_t count, const std::function<std::uint64_t(std::size_t)>& word_at);
Bytes bytes_of(Type type, const Words& words);
/// In the FastLanes layout, after `offset` values that are all ones.
Bytes packed_bytes(Type type, const Words& words, unsigned width, unsigned offset = 0);

/// Owns the buffers of the trees that it makes.
class Nursery {
 public:
  explicit Nursery(Device device, std::uint64_t seed = 1) : random(seed), device_(device) {}

  /// A copy that ends where its allocation does, and starts `skew` bytes into it.
  std::span<std::byte> keep(const Bytes& bytes, std::size_t skew = 0);
  Words random_words(std::size_t count, unsigned width);

  Tree load(Type type, const Words& words) { return Tree::load(type, keep(bytes_of(type, words))); }
  Tree unpack(Type type, const Words& words, unsigned width, unsigned offset = 0);
  /// Encodings at random, with at most `depth` levels, at any legal alignment.
  Tree any(Type type, const Words& words, unsigned depth);

  [[nodiscard]] Bytes decode(const Tree& tree, std::size_t skew = 0) const;
  /// Also expects that nothing is written around the values.
  [[nodiscard]] ::testing::AssertionResult gives(const Tree& tree, const Words& words,
                                                 std::size_t skew = 0) const;

  Random random;

 private:
  Tree any_leaf(Type type, const Words& words);
  Tree any_slice(Type type, const Words& words, unsigned depth);
  Tree any_indices(const Words& indices, unsigned depth);
  Tree any_patched(Type type, Words words, unsigned depth);
  Tree any_dictionary(Type type, const Words& words, unsigned depth);
  Tree any_runs(Type type, const Words& words, unsigned depth);
  Tree any_mapped(Type type, Words words, unsigned depth);

  Device device_;
  std::vector<Block> buffers_;
};

}  // namespace bitfold::test
