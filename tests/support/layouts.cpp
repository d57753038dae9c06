#include "support/layouts.hpp"

#include <algorithm>
#include <bit>

namespace bitfold::test {
namespace {

std::int64_t wrapped(std::uint64_t word, unsigned bits) {
  return static_cast<std::int64_t>(word << (64 - bits)) >> (64 - bits);
}

unsigned bits_of(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

void append(Bytes& bytes, std::uint64_t value, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) bytes.push_back(static_cast<std::byte>(value >> 8 * i));
}

void append_bits(Bytes& bytes, std::size_t count, const std::function<bool(std::size_t)>& bit) {
  for (std::size_t i = 0; i < count; ++i) {
    if (i % 8 == 0) bytes.emplace_back();
    bytes.back() |= static_cast<std::byte>(unsigned{bit(i)} << i % 8);
  }
}

}  // namespace

Integers integers_of(const Array& array) {
  Integers values;
  for (std::size_t i = 0; i < array.size(); ++i)
    values.push_back(wrapped(array.word(i), 8 * static_cast<unsigned>(type_bytes(array.spec.type))));
  return values;
}

Integers reference_cells(const Integers& values, Sides extent, Sides cell, bool predicts, unsigned bits) {
  const auto residual = [&](Sides at) -> std::int64_t {
    const auto value = [&] { return values[(at[0] * extent[1] + at[1]) * extent[2] + at[2]]; };
    if (at[0] >= extent[0] || at[1] >= extent[1] || at[2] >= extent[2]) return 0;
    const std::int64_t own = value();
    for (const std::size_t axis : {2U, 1U, 0U}) {
      if (!predicts || at[axis] % cell[axis] == 0) continue;
      --at[axis];
      return wrapped(static_cast<std::uint64_t>(own - value()), bits);
    }
    return own;
  };
  Integers residuals;
  for (std::uint64_t z = 0; z < extent[0]; z += cell[0]) {
    for (std::uint64_t y = 0; y < extent[1]; y += cell[1]) {
      for (std::uint64_t x = 0; x < extent[2]; x += cell[2]) {
        for (std::uint64_t i = 0; i < cell[0] * cell[1] * cell[2]; ++i)
          residuals.push_back(
              residual({z + i / cell[2] / cell[1], y + i / cell[2] % cell[1], x + i % cell[2]}));
      }
    }
  }
  return residuals;
}

Bytes reference_planes(const Integers& values, std::size_t block, bool selects_outliers) {
  Bytes heads;
  Bytes payloads;
  const std::size_t plane = (block + 7) / 8;
  for (std::size_t first = 0; first < values.size(); first += block) {
    const auto value = [&](std::size_t i) { return first + i < values.size() ? values[first + i] : 0; };
    const auto magnitude = [&](std::size_t i) { return static_cast<std::uint64_t>(std::abs(value(i))); };
    unsigned rest = 0;
    for (std::size_t i = 1; i < block; ++i) rest = std::max(rest, bits_of(magnitude(i)));
    const unsigned all = std::max(rest, bits_of(magnitude(0)));
    const std::size_t length = (bits_of(magnitude(0)) + 7) / 8;
    const bool is_apart = selects_outliers && all > 0 && length + (rest + 1) * plane < (all + 1) * plane;
    append(heads, is_apart ? rest : all, 1);
    if (selects_outliers) append(heads, is_apart ? 2 * length - 1 : 0, 1);
    if (all == 0) continue;
    append(payloads, magnitude(0), is_apart ? length : 0);
    append_bits(payloads, block, [&](std::size_t i) { return value(i) < 0; });
    for (unsigned bit = 0; bit < (is_apart ? rest : all); ++bit)
      append_bits(payloads, block,
                  [&](std::size_t i) { return (i > 0 || !is_apart) && (magnitude(i) >> bit & 1) != 0; });
  }
  heads.insert(heads.end(), payloads.begin(), payloads.end());
  return heads;
}

Bytes reference_bp32(const Array& array, bool is_prefixed, bool is_delta) {
  const auto value = [&](std::size_t i) {
    return static_cast<std::uint32_t>(
        i >= array.size() ? 0 : array.word(i) - (is_delta && i > 0 ? array.word(i - 1) : 0));
  };
  Bytes stream;
  Bytes later;
  append(stream, array.size(), 4);
  for (std::size_t first = 0; first < array.size(); first += 128) {
    std::array<unsigned, 4> widths{};
    for (std::size_t i = 0; i < 128; ++i)
      widths[i / 32] = std::max(widths[i / 32], bits_of(value(first + i)));
    append(stream, widths[0] << 24 | widths[1] << 16 | widths[2] << 8 | widths[3], 4);
    for (std::size_t block = 0; block < 4; ++block) {
      const std::size_t width = widths[block];
      append_bits(is_prefixed ? later : stream, 32 * width, [&](std::size_t bit) {
        return (value(first + 32 * block + bit / width) >> bit % width & 1) != 0;
      });
    }
  }
  stream.insert(stream.end(), later.begin(), later.end());
  return stream;
}

Bytes encode_bare(const Execution& execution, const Array& array, const bare::Options& options) {
  const Block values(memory_of(execution.device), array.bytes);
  return bytes_of(bare::compress({values.data(), array.spec}, options, execution).stream);
}

Array decode_bare(const Execution& execution, const Bytes& stream, const ArraySpec& spec,
                  const bare::Options& options) {
  Array array(spec);
  const Block values(memory_of(execution.device), array.bytes.size());
  bare::decompress(Block(memory_of(execution.device), stream).span(), spec, values.span(), options,
                   execution);
  array.bytes = values.read();
  return array;
}

void expect_stream(Device device, const Array& array, const bare::Options& options, const Bytes& stream,
                   const Array& decoded) {
  SCOPED_TRACE(options.format + " of " + describe(array.spec, {options.bound, {}, options.pipeline}));
  EXPECT_LE(stream.size(), bare::max_stream_bytes(array.spec, options));
  for (const bool forgo_presets : {false, true}) {
    if (forgo_presets && !is_float(array.spec.type) && options.pipeline.empty()) break;
    const Execution execution{.device = device, .forgo_presets = forgo_presets};
    EXPECT_TRUE(same_bytes(encode_bare(execution, array, options), stream))
        << "stage by stage: " << forgo_presets;
    EXPECT_TRUE(same_bytes(decode_bare(execution, stream, array.spec, options).bytes, decoded.bytes))
        << "stage by stage: " << forgo_presets;
  }
}

}  // namespace bitfold::test
