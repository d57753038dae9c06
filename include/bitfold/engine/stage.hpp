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
  same,     ///< A stage gives what it was given.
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

/// A stage that can have a child pipeline works around those after it, so a program lists it more than once,
/// with one of these as its settings:
///
///     begin, the stages after it, end
///     begin, the stages after it, begin_child, the child's stages, end_child
enum class Step : std::uint8_t { begin, end, begin_child, end_child };

struct StageDefaults {
  static constexpr Flow kTakes = Flow::words;
  static constexpr Flow kGives = Flow::words;
  /// Whether it codes arrays of this type, if their flow is right.
  static constexpr bool accepts(Type /*type*/) { return true; }
  /// By how many percent the chooser wants a pipeline with it to be smaller, because it is slow.
  static constexpr unsigned kHandicap = 0;
  static constexpr bool kNeedsLine = false;
  /// Whether `decode` can find one word without the others; see engine/point_tile.hpp.
  static constexpr bool kDecodesPoints = true;
  static constexpr std::string_view kChild{};  ///< The name of its child pipeline; see `Step`.
  static constexpr std::array<Parameter, 0> kParameters{};
  static constexpr std::optional<std::uint32_t> kSettings{};  ///< See `Fixed`.
  static constexpr bool kIsOptional = false;                  ///< See `Maybe`.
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
  static constexpr bool kTakesDictionaries = true;
  static constexpr bool kTakesNullsAndSlices = true;

  BITFOLD_FN static Type type(Type array_type) { return array_type; }
  BITFOLD_FN static TileShape shape(TileShape planned) { return planned; }

  static bool runs(Type /*array_type*/, TileShape /*shape*/, const Program& /*program*/) { return true; }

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
      static_cast<void>(((code.id() == Stages::kId && (decode<Stages>(tile, code), true)) || ...));
    }
  }

 private:
  template <class Stage, class Tile>
  BITFOLD_FN static void decode(Tile& tile, StageCode code) {
    if constexpr (Stage::kDecodesPoints || !Tile::kIsPoint) Stage::decode(tile, code.settings());
  }
};

/// A stage of a preset whose settings are known to the compiler as well.
template <class Stage, std::uint32_t Settings>
struct Fixed : Stage {
  static constexpr std::optional<std::uint32_t> kSettings = Settings;
};

/// A stage of a preset that a program may leave out.
template <class Stage>
struct Maybe : Stage {
  static constexpr bool kIsOptional = true;
};

/// Runs one sequence of stages on one element type, both known to the compiler. An unsigned type stands for
/// all of its size.
template <Type ElementType, class... Stages>
struct Preset {
  static constexpr std::optional<Type> kType = ElementType;
  static constexpr bool kTakesDictionaries = false;
  static constexpr bool kTakesNullsAndSlices = false;

  /// Only the sign of a narrow integer makes a difference.
  BITFOLD_FN static Type type(Type array_type) {
    if constexpr (ElementType == Type::u8) return array_type == Type::i8 ? Type::i8 : Type::u8;
    if constexpr (ElementType == Type::u16) return array_type == Type::i16 ? Type::i16 : Type::u16;
    return ElementType;
  }
  BITFOLD_FN static TileShape shape(TileShape planned) { return planned; }

  static bool runs(Type array_type, TileShape /*shape*/, const Program& program) {
    unsigned i = 0;
    const auto takes = [&]<class Stage>(Stage) {
      const bool is_next = i < program.size && is<Stage>(program.stages[i]);
      i += is_next ? 1 : 0;
      return is_next || Stage::kIsOptional;
    };
    const bool is_alike =
        ElementType <= Type::u64 && element_bytes_log2(array_type) == element_bytes_log2(ElementType);
    return (is_alike || array_type == ElementType) && (takes(Stages{}) && ...) && i == program.size;
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, const Program& program) {
    unsigned next = 0;
    (encode_next<Stages>(tile, program, next), ...);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, const Program& program) {
    unsigned end = (Stages::kIsOptional || ...) ? program.size : sizeof...(Stages);
    decode_from<Stages...>(tile, program, end);
  }

 private:
  template <class Stage>
  BITFOLD_FN static std::uint32_t settings_of(const StageCode& code) {
    constexpr std::optional<std::uint32_t> kFixed = Stage::kSettings;
    if constexpr (kFixed.has_value()) return *kFixed;
    return code.settings();
  }

  template <class Stage>
  BITFOLD_FN static bool is(StageCode code) {
    return code.word == StageCode::of(Stage::kId, settings_of<Stage>(code)).word;
  }

  /// Places past a program's stages hold 0, which is no stage.
  template <class Stage, class Tile>
  BITFOLD_FN static void encode_next(Tile& tile, const Program& program, unsigned& next) {
    static_assert(sizeof...(Stages) <= kMaxStages);
    if (Stage::kIsOptional && !is<Stage>(program.stages[next])) return;
    Stage::encode(tile, settings_of<Stage>(program.stages[next++]));
  }

  template <class First, class... Rest, class Tile>
  BITFOLD_FN static void decode_from(Tile& tile, const Program& program, unsigned& end) {
    if constexpr (sizeof...(Rest) > 0) decode_from<Rest...>(tile, program, end);
    if (First::kIsOptional && (end == 0 || !is<First>(program.stages[end - 1]))) return;
    First::decode(tile, settings_of<First>(program.stages[--end]));
  }
};

/// A preset that also runs the codes of a small dictionary, and its table.
template <class Pipeline>
struct WithDictionaries : Pipeline {
  static constexpr bool kTakesDictionaries = true;
};

/// A preset for lines alone, which so needs no code for other shapes.
template <class Pipeline>
struct OnLines : Pipeline {
  BITFOLD_FN static TileShape shape(TileShape /*planned*/) { return {}; }

  static bool runs(Type array_type, TileShape shape, const Program& program) {
    return shape.is_line() && Pipeline::runs(array_type, shape, program);
  }
};

}  // namespace bitfold
