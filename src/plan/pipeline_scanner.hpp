// From pipeline text to calls, with no regard yet to what they mean.
#pragma once

#include <algorithm>
#include <charconv>
#include <functional>

#include "format/stages.hpp"
#include "plan/pipeline_words.hpp"

namespace bitfold::syntax {

/// A dictionary, and runs within runs in its values.
inline constexpr unsigned kMaxTextDepth = 1 + kMaxRunDepth;

[[noreturn]] inline void fail(std::size_t column, const std::string& message) {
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
  std::vector<Call> child;
};

inline std::string_view child_name(std::string_view stage) {
  const auto found = std::ranges::find(all_stages(), stage, &StageInfo::name);
  return found != all_stages().end() ? found->child : stage == kDictionaryName ? kDictionaryChild : "";
}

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

  std::vector<Call> chain(unsigned depth) {
    std::vector<Call> calls;
    do {
      calls.push_back(call(depth));
    } while (accept('|'));
    return calls;
  }

 private:
  Call call(unsigned depth) {
    Call call{token("a stage"), {}, {}};
    if (!accept('(') || accept(')')) return call;
    do {
      const Token key = token("a parameter");
      const bool is_child = key.text == child_name(call.name.text);
      if (is_child ? !call.child.empty() : std::ranges::any_of(call.arguments, [&](const auto& other) {
            return other.first.text == key.text;
          })) {
        fail(key.column, key.quoted() + " is given twice");
      }
      expect('=');
      if (is_child && depth == kMaxTextDepth)
        fail(key.column,
             "the tree is too deep: pipelines nest at most " + std::to_string(kMaxTextDepth) + " deep");
      if (is_child) {
        call.child = chain(depth + 1);
      } else {
        call.arguments.emplace_back(key, token("a value"));
      }
    } while (accept(','));
    expect(')');
    return call;
  }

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

inline constexpr std::size_t kMaxPipelineLength = 4096;

/// None for an empty text.
inline std::vector<Call> calls_of(std::string_view text) {
  if (text.size() > kMaxPipelineLength) fail(kMaxPipelineLength, "the text is too long");
  Scanner scanner(text);
  if (scanner.at_end()) return {};
  std::vector<Call> calls = scanner.chain(0);
  if (!scanner.at_end()) scanner.expect('|');
  return calls;
}

}  // namespace bitfold::syntax
