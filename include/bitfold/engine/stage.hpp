// What a stage is. A stage is a type with these members, and one entry in stages/registry.hpp:
//
//   kId, kName                    Its number in frames, and its name in pipeline text.
//   encode(tile, settings)        Transforms the tile, and pushes onto its record what undoes that.
//   decode(tile, settings)        The reverse. It must be safe on any record.
//
// and, in place of those in `StageDefaults`, its flows, types, parameters and kind of bound.
#pragma once

#include <array>
#include <string_view>

#include "bitfold/engine/tile.hpp"

namespace bitfold {

/// What passes between two stages.
enum class Flow : std::uint8_t {
  floats,   ///< The array's own values, which must be floats.
  words,    ///< Any bits.
  nothing,  ///< A packer ends its pipeline.
};

/// A setting with a few named values, stored as the index of the name in `settings >> shift`. Where
/// pipeline text leaves it out, the chooser tries each value.
struct Parameter {
  std::string_view name;
  unsigned shift = 0;
  std::span<const std::string_view> values;
  unsigned wide_guess = 0;  ///< The index that the chooser starts from for types of 8 bytes; 0 for others.
};

inline constexpr std::array<std::string_view, 18> kNumerals{
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16", "17"};
constexpr std::span<const std::string_view> numerals(std::size_t count) {
  return std::span(kNumerals).first(count);
}

struct StageDefaults {
  static constexpr Flow kTakes = Flow::words;
  static constexpr Flow kGives = Flow::words;
  /// Whether it codes arrays of this type, if their flow is right.
  static constexpr bool accepts(Type /*type*/) { return true; }
  /// Whether encoding is several times slower with it, so that the chooser wants a clear gain.
  static constexpr bool kIsCostly = false;
  static constexpr std::array<Parameter, 0> kParameters{};
  static constexpr std::optional<std::uint32_t> kSettings{};  ///< See `Fixed`.
  /// A stage that applies a bound also has `prepare` and `is_legal_step`; see stages/quantize.hpp.
  static constexpr Bound::Kind kBound = Bound::Kind::lossless;
};

/// A stage with its settings, as frames and plans hold it.
struct StageCode {
  std::uint32_t word = 0;

  BITFOLD_FN static constexpr StageCode of(unsigned id, std::uint32_t settings = 0) {
    return {id | settings << 8};
  }
  [[nodiscard]] BITFOLD_FN constexpr unsigned id() const { return word & 0xFF; }
  [[nodiscard]] BITFOLD_FN constexpr std::uint32_t settings() const { return word >> 8; }
  bool operator==(const StageCode&) const = default;
};

inline constexpr unsigned kMaxStages = 15;

/// A checked pipeline, flattened. With no stages, tiles are stored raw.
struct Program {
  std::uint32_t size = 0;
  StageCode stages[kMaxStages] = {};
  bool operator==(const Program&) const = default;
};

/// Runs any program over these stages, choosing each once a tile.
template <class... Stages>
struct Interpreter {
  /// The element type, where it is known at compile time.
  static constexpr std::optional<Type> kType{};

  BITFOLD_FN static Type type(Type array_type) { return array_type; }

  template <class F>
  static void for_each_stage(F&& f) {
    (f(Stages{}), ...);
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, const Program& program) {
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < program.size; ++i) {
      const StageCode code = program.stages[i];
      static_cast<void>(((code.id() == Stages::kId && (Stages::encode(tile, code.settings()), true)) || ...));
    }
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, const Program& program) {
    BITFOLD_NO_UNROLL
    for (unsigned i = program.size; i > 0; --i) {
      const StageCode code = program.stages[i - 1];
      static_cast<void>(((code.id() == Stages::kId && (Stages::decode(tile, code.settings()), true)) || ...));
    }
  }
};

/// A stage of a preset whose settings are known to the compiler as well.
template <class Stage, std::uint32_t Settings>
struct Fixed : Stage {
  static constexpr std::optional<std::uint32_t> kSettings = Settings;
};

/// Runs one sequence of stages on one element type, both known to the compiler.
template <Type ElementType, class... Stages>
struct Preset {
  static constexpr std::optional<Type> kType = ElementType;

  BITFOLD_FN static Type type(Type /*array_type*/) { return ElementType; }

  static bool runs(Type array_type, const Program& program) {
    unsigned i = 0;
    return array_type == ElementType && program.size == sizeof...(Stages) &&
           (is<Stages>(program.stages[i++]) && ...);
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, const Program& program) {
    unsigned i = 0;
    (Stages::encode(tile, settings_of<Stages>(program.stages[i++])), ...);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, const Program& program) {
    decode_from<Stages...>(tile, program.stages);
  }

 private:
  template <class Stage>
  BITFOLD_FN static std::uint32_t settings_of(const StageCode& code) {
    constexpr std::optional<std::uint32_t> kFixed = Stage::kSettings;
    if constexpr (kFixed.has_value()) return *kFixed;
    return code.settings();
  }

  template <class Stage>
  static bool is(StageCode code) {
    return code == StageCode::of(Stage::kId, settings_of<Stage>(code));
  }

  template <class First, class... Rest, class Tile>
  BITFOLD_FN static void decode_from(Tile& tile, const StageCode* codes) {
    if constexpr (sizeof...(Rest) > 0) decode_from<Rest...>(tile, codes + 1);
    First::decode(tile, settings_of<First>(*codes));
  }
};

}  // namespace bitfold
