#include "suites/tree_samples.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "promise.hpp"

namespace bitfold::bench {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr std::uint64_t kChunkValues = 1024;
/// Columns repeat after so many values, which makes them quick to generate.
constexpr std::uint64_t kPeriod = 1 << 22;

Words random_below(std::uint64_t limit, std::uint64_t count = kPeriod) {
  std::mt19937_64 random(limit + count);
  Words words(count);
  for (std::uint64_t& word : words) word = random() % limit;
  return words;
}

Words random_bits(unsigned width) { return random_below(std::uint64_t{1} << width); }

template <class F>
Words mapped(Words words, F f) {
  std::ranges::transform(words, words.begin(), f);
  return words;
}

std::vector<std::byte> narrowed(Type type, const Words& words) {
  std::vector<std::byte> bytes(words.size() * type_bytes(type));
  with_unsigned(
      type, [&]<class Bits>(Bits, Bits) { std::ranges::copy(words, reinterpret_cast<Bits*>(bytes.data())); });
  return bytes;
}

/// In the FastLanes layout, by other means than the library's.
Words packed_words(const Words& values, unsigned type_bits, unsigned width) {
  constexpr std::array kOrder{0U, 4U, 2U, 6U, 1U, 5U, 3U, 7U};
  const std::uint64_t lanes = kChunkValues / type_bits;
  Words words;
  for (std::uint64_t first = 0; first < values.size(); first += kChunkValues) {
    words.resize(words.size() + lanes * width);
    for (unsigned row = 0; row < type_bits; ++row) {
      const unsigned shift = row * width % type_bits;
      std::uint64_t* word = &words[words.size() - lanes * (width - row * width / type_bits)];
      const std::uint64_t at = first + 128 * (row % 8) + 16 * kOrder.at(row / 8);
      for (std::uint64_t lane = 0; lane < lanes && at + lane < values.size(); ++lane) {
        word[lane] |= values[at + lane] << shift;
        if (shift + width > type_bits) word[lanes + lane] |= values[at + lane] >> (type_bits - shift);
      }
    }
  }
  return words;
}

/// Rising positions below `length`, a mean of `spacing` apart.
Words spaced(std::uint64_t spacing, std::uint64_t length) {
  std::mt19937_64 random(spacing);
  Words positions;
  for (std::uint64_t at = 0; (at += 1 + random() % (2 * spacing - 1)) < length;) positions.push_back(at);
  return positions;
}

/// Positions in one period, and the same in all later ones.
Words in_every_period(const Words& positions, std::uint64_t period, std::uint64_t length) {
  Words all;
  all.reserve(length / period * positions.size());
  for (std::uint64_t first = 0; first < length; first += period) {
    for (const std::uint64_t position : positions) all.push_back(first + position);
  }
  return all;
}

}  // namespace

TreeSample::TreeSample(const Machine& machine, Type type, std::uint64_t array_bytes)
    : sample(machine, {type, {array_bytes / type_bytes(type)}}),
      machine_(machine),
      type_(type),
      length_(sample.spec.value_count()) {}

Tree TreeSample::packed(unsigned width, unsigned offset) {
  constexpr std::uint64_t kReference = 100;
  const Words residuals = random_bits(width);
  Words values = mapped(residuals, [](std::uint64_t residual) { return residual + kReference; });
  std::ranges::rotate(values, values.begin() + offset);
  expect(values);
  return unpack(type_, residuals, width, length_, offset).frame_of_reference(kReference);
}

Tree TreeSample::patched(unsigned width, unsigned spacing) {
  Words values = random_bits(width);
  const Tree column = unpack(type_, values, width, length_);
  const Words places = spaced(spacing, kPeriod);
  const Words patches = random_below(UINT32_MAX, places.size());
  for (std::size_t i = 0; i < places.size(); ++i) values[places[i]] = patches[i];
  expect(values);
  const Words indices = in_every_period(places, kPeriod, length_);
  return column.patched(load(Type::u32, indices, indices.size()), load(type_, patches, indices.size()));
}

Tree TreeSample::alp(unsigned width) {
  constexpr std::uint64_t kReference = 1000;
  const bool is_wide = type_ == Type::f64;
  const Words residuals = random_bits(width);
  expect(mapped(residuals, [&](std::uint64_t residual) -> std::uint64_t {
    if (is_wide) return std::bit_cast<std::uint64_t>(double(residual + kReference) * 1e2 * 1e-4);
    return std::bit_cast<std::uint32_t>(float(residual + kReference) * 1e2F * 1e-4F);
  }));
  return unpack(is_wide ? Type::i64 : Type::i32, residuals, width, length_)
      .frame_of_reference(kReference)
      .alp(4, 2);
}

Tree TreeSample::alp_rd(unsigned right_width) {
  constexpr std::array<std::uint16_t, 8> kTopBits{255, 767, 254, 766, 256, 768, 765, 253};
  const Words codes = random_bits(3);
  const Words right = random_bits(right_width);
  Words values = right;
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] |= std::uint64_t{kTopBits.at(codes[i])} << right_width;
  expect(values);
  return Tree::alp_rd(Tree::alp_rd_left(unpack(Type::u16, codes, 3, length_), kTopBits),
                      unpack(Type::u64, right, right_width, length_), right_width);
}

Tree TreeSample::dictionary(std::uint32_t entry_count) {
  const Words entries = random_below(UINT32_MAX, entry_count);
  const Words codes = random_below(entry_count);
  expect(mapped(codes, [&](std::uint64_t code) { return entries[code]; }));
  const auto width = static_cast<unsigned>(std::bit_width(entry_count - 1));
  const Type code_type = width <= 8 ? Type::u8 : width <= 16 ? Type::u16 : Type::u32;
  return Tree::dictionary(unpack(code_type, codes, width, length_), load(type_, entries, entry_count));
}

Tree TreeSample::runs(std::uint64_t run_count, bool is_packed) {
  constexpr unsigned kValueWidth = 16;
  const std::uint64_t spacing = length_ / run_count;
  const std::uint64_t period = std::clamp(std::bit_ceil(4 * spacing), kPeriod, length_);
  Words period_ends = spaced(spacing, period);
  period_ends.push_back(period);
  const Words period_values = random_below(1 << kValueWidth, period_ends.size());
  Words values;
  for (std::size_t i = 0; i < period_ends.size(); ++i) values.resize(period_ends[i], period_values[i]);
  expect(values);

  const Words ends = in_every_period(period_ends, period, length_);
  const std::uint64_t count = ends.size();
  if (!is_packed)
    return Tree::run_end(load(Type::u32, ends, count), load(type_, period_values, count), length_);
  values.clear();
  while (values.size() < count) values.insert(values.end(), period_values.begin(), period_values.end());
  return Tree::run_end(unpack(Type::u32, ends, std::bit_width(length_), count),
                       unpack(type_, values, kValueWidth, count), length_);
}

void TreeSample::repeat(Bytes to, std::span<const std::byte> pattern) const {
  std::size_t done = std::min(pattern.size(), to.size());
  machine_.copy(to, pattern.first(done));
  for (; done < to.size(); done *= 2)
    machine_.copy(to.subspan(done), to.first(std::min(done, to.size() - done)));
}

Bytes TreeSample::store(std::span<const std::byte> pattern, std::uint64_t bytes) {
  const Bytes buffer(buffers_.emplace_back(machine_.allocate(bytes)).data(), bytes);
  repeat(buffer, pattern);
  stored_bytes += bytes;
  return buffer;
}

Tree TreeSample::load(Type type, const Words& pattern, std::uint64_t length) {
  return Tree::load(type, store(narrowed(type, pattern), length * type_bytes(type)));
}

Tree TreeSample::unpack(Type type, const Words& pattern, unsigned width, std::uint64_t length,
                        unsigned offset) {
  const auto chunks =
      narrowed(type, packed_words(pattern, 8 * static_cast<unsigned>(type_bytes(type)), width));
  const std::uint64_t chunk_count = (offset + length + kChunkValues - 1) / kChunkValues;
  return Tree::unpack(type, store(chunks, chunk_count * kChunkValues / 8 * width), width, length, offset);
}

void TreeSample::expect(const Words& pattern) const { repeat(sample.original, narrowed(type_, pattern)); }

}  // namespace bitfold::bench
