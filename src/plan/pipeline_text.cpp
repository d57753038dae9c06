#include "plan/pipeline_text.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>

#include "format/stages.hpp"

namespace bitfold {
namespace {

constexpr std::size_t kMaxOpenPrograms = 16;

struct BoundKey {
  std::string_view name;
  Bound::Kind kind;
  Bound::Kind applied_as;
};

constexpr std::array<BoundKey, 3> kBoundKeys{{{"abs", Bound::Kind::absolute, Bound::Kind::absolute},
                                              {"range", Bound::Kind::range, Bound::Kind::absolute},
                                              {"pointwise", Bound::Kind::pointwise, Bound::Kind::pointwise}}};

[[noreturn]] void fail(std::size_t column, const std::string& message) {
  throw Error(Status::invalid_argument, "pipeline, column " + std::to_string(column) + ": " + message);
}

/// A name or number. It holds only letters, digits and `_.+-`, and so is safe to quote.
struct Token {
  std::string_view text;
  std::size_t column;

  [[nodiscard]] std::string quoted() const { return std::string("'").append(text).append("'"); }

  template <class Number>
  [[nodiscard]] Number number() const {
    Number value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) fail(column, quoted() + " is not a valid number");
    return value;
  }

  /// Its place among `names`.
  template <class Names, class NameOf = std::identity>
  [[nodiscard]] unsigned one_of(const Names& names, const std::string& what, NameOf name_of = {}) const {
    const auto found = std::ranges::find(names, text, name_of);
    if (found != std::end(names)) return static_cast<unsigned>(found - std::begin(names));
    std::string known;
    for (const auto& name : names)
      known.append(known.empty() ? "; known are " : ", ").append(std::invoke(name_of, name));
    fail(column, "unknown " + what + " " + quoted() + known);
  }
};

struct Call {
  Token name;
  std::vector<std::pair<Token, Token>> arguments;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool at_end() { return skip_space() == text_.size(); }

  bool accept(char symbol) {
    if (at_end() || text_[next_] != symbol) return false;
    ++next_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail(next_ + 1, std::string("expected '") + symbol + "'");
  }

  Call call() {
    Call call{token("a stage"), {}};
    if (!accept('(') || accept(')')) return call;
    do {
      const Token key = token("a parameter");
      if (std::ranges::any_of(call.arguments,
                              [&](const auto& other) { return other.first.text == key.text; })) {
        fail(key.column, key.quoted() + " is given twice");
      }
      expect('=');
      call.arguments.emplace_back(key, token("a value"));
    } while (accept(','));
    expect(')');
    return call;
  }

 private:
  std::size_t skip_space() {
    return next_ = std::min(text_.find_first_not_of(" \t\r\n", next_), text_.size());
  }

  Token token(const std::string& what) {
    constexpr std::string_view kLetters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";
    const std::size_t begin = skip_space();
    next_ = std::min(text_.find_first_not_of(kLetters, begin), text_.size());
    if (next_ == begin) fail(begin + 1, "expected " + what);
    return {text_.substr(begin, next_ - begin), begin + 1};
  }

  std::string_view text_;
  std::size_t next_ = 0;
};

/// Sides are slowest first, as shapes are: 1024, 32x32 or 4x8x32.
TileShape parse_tile_shape(const Token& token) {
  std::vector<std::uint32_t> sides;
  for (std::size_t begin = 0; begin <= token.text.size();) {
    const std::size_t end = std::min(token.text.find('x', begin), token.text.size());
    sides.insert(sides.begin(),
                 Token{token.text.substr(begin, end - begin), token.column + begin}.number<std::uint16_t>());
    begin = end + 1;
  }
  const bool has_few_sides = sides.size() <= 3;
  sides.resize(3, 1);
  if (!has_few_sides || std::uint64_t{sides[0]} * sides[1] * sides[2] != kTileValues || sides[0] < kLanes ||
      (sides[1] == 1 && sides[2] > 1)) {
    fail(token.column,
         "a tile has up to three sides and 1024 values; its last side is at least 32, and a middle one at "
         "least 2");
  }
  return {lowest_one(sides[0]), lowest_one(sides[1])};
}

LayoutRequest parse_layout(const Call& call) {
  constexpr std::array<std::string_view, 4> kKeys{"shape", "x_axes", "y_axes", "transposed"};
  constexpr std::array<std::string_view, 2> kFlags{"false", "true"};
  LayoutRequest layout;
  for (const auto& [key, value] : call.arguments) {
    switch (key.one_of(kKeys, "parameter")) {
      case 0: layout.shape = parse_tile_shape(value); break;
      case 1: layout.x_axes = value.number<std::uint8_t>(); break;
      case 2: layout.y_axes = value.number<std::uint8_t>(); break;
      default: layout.transposed = value.one_of(kFlags, "value") == 1;
    }
  }
  return layout;
}

StageRequest parse_stage(const Call& call, std::optional<Bound>& bound) {
  const StageInfo& stage = all_stages()[call.name.one_of(all_stages(), "stage", &StageInfo::name)];
  std::vector<std::string_view> keys;
  std::vector<const Parameter*> open;
  for (const Parameter& parameter : stage.parameters) {
    keys.push_back(parameter.name);
    open.push_back(&parameter);
  }
  for (const BoundKey& key : kBoundKeys) {
    if (key.applied_as == stage.bound) keys.push_back(key.name);
  }
  std::uint32_t settings = 0;
  for (const auto& [key, value] : call.arguments) {
    if (const unsigned index = key.one_of(keys, "parameter"); index < stage.parameters.size()) {
      const Parameter& parameter = stage.parameters[index];
      settings |= value.one_of(parameter.values, "value") << parameter.shift;
      std::erase(open, &parameter);
    } else {
      if (bound) fail(key.column, "two error bounds are given");
      bound = {kBoundKeys[key.one_of(kBoundKeys, "bound", &BoundKey::name)].kind, value.number<double>()};
    }
  }
  return {StageCode::of(stage.id, settings), open, call.name.column};
}

std::string shortest_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string layout_text(const TileLayout& layout) {
  const Xyz sides = layout.shape.sides();
  std::string text = "tiles(shape=";
  if (sides.z > 1) text += std::to_string(sides.z) + "x";
  if (sides.y > 1) text += std::to_string(sides.y) + "x";
  text += std::to_string(sides.x) + ", x_axes=" + std::to_string(layout.x_axes);
  if (layout.y_axes > 0 || sides.y > 1 || layout.transposed)
    text += ", y_axes=" + std::to_string(layout.y_axes);
  return text + (layout.transposed ? ", transposed=true)" : ")");
}

std::string stage_text(StageCode code, const Bound& bound) {
  const StageInfo& stage = *find_stage(code.id());
  std::string arguments;
  const auto add = [&](std::string_view key, std::string_view value) {
    arguments.append(arguments.empty() ? "(" : ", ").append(key).append("=").append(value);
  };
  for (const BoundKey& key : kBoundKeys) {
    if (key.kind == stage.bound) add(key.name, shortest_text(bound.value));
  }
  for (const Parameter& parameter : stage.parameters) {
    add(parameter.name, parameter.values[setting_of(parameter, code.settings())]);
  }
  return std::string(stage.name) + arguments + (arguments.empty() ? "" : ")");
}

}  // namespace

TileLayout LayoutRequest::for_rank(std::size_t rank) const {
  const auto axes = static_cast<std::uint32_t>(rank);
  const bool is_flat = shape.is_line() && !transposed;
  const std::uint32_t x = x_axes.value_or(is_flat ? axes : std::min(axes, 1U));
  const std::uint32_t rest = axes - std::min(axes, x);
  return {shape, x,
          y_axes.value_or(is_flat              ? 0
                          : shape.z_log2() > 0 ? std::min(rest, 1U)
                                               : rest),
          transposed};
}

bool PipelineRequest::applies_bound() const {
  return stages && std::ranges::any_of(*stages, [](const StageRequest& stage) {
           return find_stage(stage.code.id())->bound != Bound::Kind::lossless;
         });
}

PipelineRequest parse_pipeline(std::string_view text) {
  if (text.size() > kMaxPipelineLength) fail(kMaxPipelineLength, "the text is too long");
  PipelineRequest request;
  Scanner scanner(text);
  for (bool is_first = true; !scanner.at_end(); is_first = false) {
    if (!is_first) scanner.expect('|');
    const Call call = scanner.call();
    if (call.name.text == "tiles") {
      if (!is_first) fail(call.name.column, "tiles must come first");
      request.layout = parse_layout(call);
    } else if (call.name.text == "raw") {
      if (request.stages || !call.arguments.empty() || !scanner.at_end())
        fail(call.name.column, "raw stands alone");
      request.stages.emplace();
    } else {
      if (!request.stages) request.stages.emplace();
      if (request.stages->size() == kMaxStages) {
        fail(call.name.column, "a pipeline has at most " + std::to_string(kMaxStages) + " stages");
      }
      request.stages->push_back(parse_stage(call, request.bound));
    }
  }
  return request;
}

void check_pipeline(const PipelineRequest& request, const ArraySpec& spec, Bound::Kind bound) {
  if (request.layout) {
    const TileLayout layout = request.layout->for_rank(spec.shape.size());
    if (layout.x_axes + layout.y_axes > spec.shape.size()) {
      fail(1, "tiles names more axes than the array's " + std::to_string(spec.shape.size()));
    }
  }
  if (!request.stages) return;
  if (const auto fault = find_fault(programs_of(*request.stages).front(), spec.type, bound)) {
    fail((*request.stages)[fault->stage].column, fault->message);
  }
}

std::vector<Program> programs_of(const std::vector<StageRequest>& stages) {
  std::vector<Program> programs(1);
  for (const StageRequest& stage : stages) {
    for (Program& program : programs) program.stages[program.size++] = stage.code;
    for (const Parameter* parameter : stage.open_parameters) {
      const std::size_t known = programs.size();
      for (unsigned value = 1;
           value < parameter->values.size() && programs.size() + known <= kMaxOpenPrograms; ++value) {
        for (std::size_t i = 0; i < known; ++i) {
          Program variant = programs[i];
          StageCode& last = variant.stages[variant.size - 1];
          last = with_setting(last, *parameter, value);
          programs.push_back(variant);
        }
      }
    }
  }
  return programs;
}

std::string pipeline_text(const Choice& choice, const Bound& bound) {
  std::string text = layout_text(choice.layout);
  for (unsigned i = 0; i < choice.program.size; ++i)
    text += " | " + stage_text(choice.program.stages[i], bound);
  return choice.program.size == 0 ? text + " | raw" : text;
}

}  // namespace bitfold
