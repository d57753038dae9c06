// One value of a chain, by its position. This is how lists are read, so only the entries in use cost
// anything. Values are their bits, with zeros above. Whatever the buffers hold, no read leaves them.
#pragma once

#include "bitfold/stages/alp.hpp"
#include "bitfold/stages/lanes.hpp"
#include "plan/outcome.hpp"
#include "tree/nodes.hpp"

// A real call, which keeps the kernel small.
#ifdef __CUDACC__
#define BITFOLD_CALL __host__ __device__ __noinline__ inline
#else
#define BITFOLD_CALL __attribute__((noinline)) inline
#endif

namespace bitfold::tree {

/// The 32-bit words of a chunk that may be aligned to its elements only.
template <class Element>
struct ChunkWords {
  const std::byte* chunk;

  BITFOLD_FN std::uint32_t operator[](unsigned index) const {
    using Part = std::conditional_t<(sizeof(Element) < 4), Element, std::uint32_t>;
    constexpr unsigned kParts = 4 / sizeof(Part);
    std::uint32_t word = 0;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kParts; ++i)
      word |= std::uint32_t{element_at<Part>(chunk + std::size_t{4} * index, i)} << i * kBitsOf<Part>;
    return word;
  }
};

/// Without the addend.
template <class Element>
BITFOLD_FN Element packed_value(const std::byte* chunks, unsigned width, std::uint64_t index) {
  const ChunkWords<Element> words{chunks + index / kTileValues * (kRowBytes * width)};
  return FastLanes::value_at<Element>(words, width, static_cast<unsigned>(index % kTileValues));
}

BITFOLD_FN std::uint64_t sign_extended(std::uint64_t value, std::uint64_t sign) {
  return (value ^ sign) - sign;
}

/// From codes to the bits of floats. Unlike the `alp` stage, it takes codes of all 64 bits.
template <class Word>
struct AlpValues {
  Alp::Scale<Word> scale;

  BITFOLD_FN explicit AlpValues(const Node& node) : scale(node.operands[0], node.operands[1]) {}
  BITFOLD_FN Word operator()(Word code) const {
    return scale.scaled(
        static_cast<typename Alp::Scale<Word>::Real>(bits_as<std::make_signed_t<Word>>(code)));
  }
};

BITFOLD_FN std::uint64_t cut_to_size(std::uint64_t value, const Node& node) {
  return value & ~std::uint64_t{0} >> (64 - (8U << node.bytes_log2));
}

BITFOLD_FN std::uint64_t leaf_value(const Node& leaf, std::uint64_t position) {
  const std::uint64_t index = position + leaf.offset;
  std::uint64_t value = 0;
  if (leaf.op == Op::load) {
    with_element(leaf.bytes_log2,
                 [&](auto element) { value = element_at<decltype(element)>(leaf.data, index); });
  } else if (leaf.op == Op::unpack) {
    with_element(leaf.bytes_log2, [&](auto element) {
      value = packed_value<decltype(element)>(leaf.data, leaf.width, index);
    });
  } else if (leaf.op == Op::sequence) {
    value = index * leaf.operands[0];
  } else {
    value = leaf.operands[index / 4] >> index % 4 * 16;
  }
  return cut_to_size(value + leaf.addend, leaf);
}

/// For the steps that have no lists.
BITFOLD_FN std::uint64_t mapped_value(const Node& node, std::uint64_t value) {
  if (node.op == Op::zigzag) return cut_to_size(unzigzag(value) + node.addend, node);
  if (node.op == Op::cast) return cut_to_size(sign_extended(value, node.operands[0]) + node.addend, node);
  return node.bytes_log2 == 3 ? AlpValues<std::uint64_t>(node)(value) : AlpValues<std::uint32_t>(node)(value);
}

/// The entries that a node's positions can meet, given the first. Only these are searched and checked, so
/// that a short slice of a long list costs little.
BITFOLD_FN Entries window_from(const Node& node, std::uint64_t first) {
  return {first, lesser(first + node.length, node.entry_count)};
}

/// A walk up one chain, which stops wherever it needs a value of another. It is a recursive function turned
/// inside out: a GPU would have to guess the stack for that, and would spill the callers' registers.
class Walk {
 public:
  /// The value of `node` at `position`, if it is set.
  struct Question {
    const Node* node;
    std::uint64_t position;
  };

  Walk() = default;
  BITFOLD_FN explicit Walk(Question question)
      : node_(&question.node->source()),
        steps_left_(question.node->steps),
        awaited_(Awaited::nothing),
        position_(question.position),
        value_(0),
        candidates_{} {}

  /// Takes the answer to its last question, and asks the next. With none left, `value()` is the result.
  BITFOLD_FN Question resume(std::uint64_t answer, Outcome& outcome) {
    BITFOLD_NO_UNROLL
    for (;; ++node_, --steps_left_, awaited_ = Awaited::nothing) {
      const Question question = awaited_ == Awaited::nothing ? begin_node(outcome) : continue_node(answer);
      if (question.node != nullptr || steps_left_ == 0) return question;
    }
  }

  [[nodiscard]] BITFOLD_FN std::uint64_t value() const { return value_; }

 private:
  enum class Awaited : std::uint32_t { nothing, key_for_window, key_for_position, found_key, value };

  BITFOLD_FN Question begin_node(Outcome& outcome) {
    const Node& node = *node_;
    if (node.has_keys()) {
      candidates_ = {0, node.entry_count};
      awaited_ = node.is_windowed() ? Awaited::key_for_window : Awaited::key_for_position;
      return bisect();
    }
    awaited_ = Awaited::value;
    if (node.is_leaf()) return {node_, position_};
    if (node.op == Op::join) return {&node.values(), position_};
    if (node.op == Op::dictionary) {
      if (value_ >= node.entry_count) report(outcome, Status::damaged, Flaw::code_outside_dictionary);
      return {&node.values(), lesser(value_, node.entry_count - 1)};
    }
    value_ = mapped_value(node, value_);
    return {};
  }

  BITFOLD_FN Question continue_node(std::uint64_t answer) {
    const Node& node = *node_;
    if (awaited_ == Awaited::value) {
      value_ = node.op == Op::join ? cut_to_size(value_ << node.width | answer, node) : answer;
      return {};
    }
    if (awaited_ == Awaited::found_key) {
      awaited_ = Awaited::value;
      return {answer == position_ + node.offset ? &node.values() : nullptr, candidates_.begin};
    }
    candidates_.keep_half(answer < node.offset + (awaited_ == Awaited::key_for_window ? 0 : position_));
    return bisect();
  }

  BITFOLD_FN Question bisect() {
    const Node& node = *node_;
    if (candidates_.is_single() && awaited_ == Awaited::key_for_window) {
      candidates_ = window_from(node, candidates_.begin);
      awaited_ = Awaited::key_for_position;
    }
    if (!candidates_.is_single()) return {&node.keys(), candidates_.middle()};
    awaited_ = node.op == Op::run_end ? Awaited::value : Awaited::found_key;
    return {node.op == Op::run_end ? &node.values() : &node.keys(), candidates_.begin};
  }

  const Node* node_;
  unsigned steps_left_;
  Awaited awaited_;
  std::uint64_t position_;
  std::uint64_t value_;
  Entries candidates_;
};

BITFOLD_CALL std::uint64_t chain_value(const Node& root, std::uint64_t position, Outcome& outcome) {
  Walk waiting[kMaxTreeDepth];
  unsigned depth = 0;
  Walk walk({&root, position});
  BITFOLD_NO_UNROLL
  for (std::uint64_t answer = 0;;) {
    const Walk::Question question = walk.resume(answer, outcome);
    if (question.node == nullptr) {
      answer = walk.value();
      if (depth == 0) return answer;
      walk = waiting[--depth];
    } else if (question.node->is_leaf()) {
      answer = leaf_value(*question.node, question.position);
    } else {
      waiting[depth++] = walk;
      walk = Walk(question);
    }
  }
}

BITFOLD_FN std::uint64_t value_at(const Node& root, std::uint64_t position, Outcome& outcome) {
  return root.is_leaf() ? leaf_value(root, position) : chain_value(root, position, outcome);
}

/// Never empty. It bisects as `Walk` does, so that both find the same window whatever the keys are.
BITFOLD_FN Entries window_of(const Node& node, Outcome& outcome) {
  Entries candidates{0, node.entry_count};
  if (!node.is_windowed()) return candidates;
  BITFOLD_NO_UNROLL
  while (!candidates.is_single())
    candidates.keep_half(value_at(node.keys(), candidates.middle(), outcome) < node.offset);
  return window_from(node, candidates.begin);
}

}  // namespace bitfold::tree
