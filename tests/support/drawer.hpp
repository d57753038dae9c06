// Seeded arrays and pipelines, drawn from the registry.
#pragma once

#include <cmath>

#include "support/stages.hpp"
#include "support/suite.hpp"

namespace bitfold::test {

/// It follows the stages' flows and types, and leaves rarer rules to the library's checker.
class Drawer {
 public:
  explicit Drawer(std::uint64_t seed) : random_(seed) {}

  template <class List>
  auto any_of(const List& list) {
    return list[random_.below(list.size())];
  }
  std::uint64_t below(std::uint64_t limit) { return random_.below(limit); }
  bool one_in(unsigned count) { return random_.below(count) == 0; }

  /// Mostly values that stages can shrink, since other tiles are stored raw.
  Array array(Type type, bool is_column) {
    const Shape shape = is_column
                            ? Shape{1 + random_.below(12'000)}
                            : Shape{1 + random_.below(6), 1 + random_.below(34), 20 + random_.below(60)};
    const std::uint64_t seed = random_.bits();
    if (one_in(4)) return rough(type, shape, seed);
    Array array = smooth(type, shape, seed, 12, 13);
    const std::size_t run_length = one_in(2) ? 1 : 1 + random_.below(40);
    for (std::size_t i = 0; i < array.size(); ++i) {
      if (is_float(type)) array.set(i, std::round(4 * static_cast<double>(array.value(i))) / 4);
      array.set_word(i, array.word(i - i % run_length));
    }
    return array;
  }

  Options options(const ArraySpec& spec) {
    type_ = spec.type;
    bound_ = {};
    std::string text;
    is_line_ = spec.shape.size() == 1 || one_in(3);
    if (!is_line_ && !one_in(4)) text = any_of(all_layouts()).text + " | ";
    const bool has_dictionary = is_line_ && one_in(4);
    if (has_dictionary) {
      const PipelineBuilder values = one_in(4) ? PipelineBuilder() : chain(is_float(type_), false, 0);
      text += PipelineBuilder()
                  .dict(values, one_in(2) ? std::optional(1 + random_.below(5000)) : std::nullopt)
                  .text() +
              " | ";
    }
    text += chain(is_float(type_) && !has_dictionary, true, 0).text();
    return {bound_, {}, text};
  }

  Bytes bitmap(std::size_t value_count) {
    return noise(Type::u8, {value_count / 8 + 1}, random_.bits()).bytes;
  }

 private:
  PipelineBuilder chain(bool has_floats, bool may_lose, unsigned depth) {
    PipelineBuilder pipeline;
    for (std::uint64_t maps_left = random_.below(depth == 0 ? 5 : 3);; --maps_left) {
      const bool wants_floats = has_floats && maps_left > 0 && !one_in(4);
      std::vector<const StageInfo*> fitting;
      for (const StageInfo& stage : builtin_stages()) {
        if ((stage.gives == Flow::nothing) == (maps_left == 0) && stage.accepts(type_) &&
            (stage.takes == Flow::floats ? has_floats : !wants_floats || stage.gives == Flow::same) &&
            (may_lose || stage.bound == Bound::Kind::lossless) && (is_line_ || !stage.needs_line))
          fitting.push_back(&stage);
      }
      if (fitting.empty()) continue;
      const StageInfo& stage = *any_of(fitting);
      pipeline = pipeline.then(stage.name, arguments(stage, depth));
      if (stage.gives == Flow::nothing) return pipeline;
      if (stage.bound != Bound::Kind::lossless) bound_ = {stage.bound, any_of(std::array{1e-3, 0.1})};
      has_floats = has_floats && stage.gives == Flow::same;
    }
  }

  PipelineBuilder::Arguments arguments(const StageInfo& stage, unsigned depth) {
    PipelineBuilder::Arguments list;
    for (const Parameter& parameter : stage.parameters) {
      if (!one_in(4)) list.emplace_back(parameter.name, some_value(parameter, random_.bits()));
    }
    if (!stage.child.empty() && one_in(2)) list.emplace_back(stage.child, chain(false, false, depth + 1));
    return list;
  }

  Random random_;
  Type type_ = Type::u8;
  Bound bound_;
  bool is_line_ = true;
};

/// A frame that was made on the CPU, with what it decodes to.
struct DrawnFrame {
  std::string description;
  Bytes frame;
  Array values;
  std::vector<bool> is_null;

  DrawnFrame(const Array& array, const Options& options, const Bytes& bitmap = {})
      : description(describe(array.spec, options)),
        frame(bytes_of(compress(
            {array.bytes.data(), array.spec, {array.spec.nullable ? bitmap.data() : nullptr}}, options))),
        values(array),
        is_null(array.size()) {
    std::copy_n(decompress(frame).data(), values.bytes.size(), values.bytes.begin());
    for (std::size_t i = 0; array.spec.nullable && i < array.size(); ++i) is_null[i] = !bit_of(bitmap, i);
  }

  static bool bit_of(const Bytes& bitmap, std::size_t i) {
    return (std::to_integer<unsigned>(bitmap[i / 8]) >> i % 8 & 1) != 0;
  }

  /// The bytes of an array of these values, with its validity.
  [[nodiscard]] Bytes taken(std::span<const std::uint64_t> indices) const {
    const ArraySpec spec = taken_spec(values.spec, indices.size());
    Bytes bytes(spec.decoded_bytes());
    const std::size_t size = type_bytes(spec.type);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      std::copy_n(&values.bytes[indices[i] * size], size, &bytes[i * size]);
      if (spec.nullable && !is_null[indices[i]])
        bytes[spec.validity_offset() + i / 8] |= std::byte{1} << i % 8;
    }
    return bytes;
  }
};

/// Calls f(frame, drawer) for so many of any type, shape and pipeline, of which a few are skipped as illegal.
inline void for_drawn_frames(unsigned count, const std::function<void(const DrawnFrame&, Drawer&)>& f) {
  unsigned skipped = 0;
  for (unsigned seed = 0; seed < count && !::testing::Test::HasFailure(); ++seed) {
    Drawer draw(seed);
    const Type type = draw.one_in(3) ? draw.any_of(kFloatTypes) : draw.any_of(kAllTypes);
    const bool is_column = draw.one_in(2);
    Array array = draw.array(type, is_column);
    array.spec.nullable = is_column && draw.one_in(4);
    Options options = draw.options(array.spec);
    if (draw.one_in(4)) options.pipeline = is_column && draw.one_in(2) ? "for | lanes" : "";
    if (options.pipeline == "for | lanes") options.bound = {};
    if (status_of([&] { plan_for(Device::cpu, array, options); }) == Status::invalid_argument) {
      ++skipped;
      continue;
    }
    const DrawnFrame drawn(array, options, draw.bitmap(array.size()));
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + drawn.description);
    f(drawn, draw);
  }
  EXPECT_LE(skipped, count / 4);
}

/// How many of them a test can afford.
inline unsigned drawn_count(Device device, unsigned usual) {
  return (is_full_run() ? 10 : 1) * (device == Device::cuda && is_emulated() ? usual / 8 : usual);
}

}  // namespace bitfold::test
