// Trees as the tables that both back ends run from.
//
// A tree is a chain: a source, and steps that each change the values of the one before. A chain's nodes lie
// side by side, the root last. Lists that a node looks into (dictionary values, run ends and values, patch
// indices and values) are chains of their own, and lie before it. Slices and frames of reference have no
// nodes: they are folded into the offsets and addends of others.
#pragma once

#include "bitfold/engine/tile.hpp"
#include "bitfold/tree.hpp"

namespace bitfold::tree {

enum class Op : std::uint8_t {
  // Sources that have no lists:
  load,
  unpack,
  sequence,
  listed,  ///< Up to eight u16 in the node itself.
  // The other source:
  run_end,
  // Steps:
  patches,
  dictionary,
  zigzag,
  cast,
  alp,
  join,  ///< ALP-RD: the values so far go above the low `width` bits of `values()`.
};

struct alignas(16) Node {
  static constexpr std::uint32_t kNotStaged = ~0U;

  Op op = Op::load;
  std::uint8_t bytes_log2 = 0;  ///< Of a value.
  std::uint8_t width = 0;
  std::uint8_t steps = 0;                ///< How many nodes of its chain lie before it.
  std::uint32_t staged_at = kNotStaged;  ///< Where a block keeps a dictionary's decoded values.
  std::uint32_t keys_back = 0;
  std::uint32_t values_back = 0;

  const std::byte* data = nullptr;
  /// Added to a position, it gives the index in `data`, or the least key that is not before the position.
  std::uint64_t offset = 0;
  std::uint64_t addend = 0;  ///< For each value of a source without lists, a zigzag or a cast.
  /// A sequence's step; the sign bit of what is cast, or 0; ALP's e and f; the listed values.
  std::uint64_t operands[2] = {};

  std::uint64_t length = 0;       ///< Positions run from 0 to this.
  std::uint64_t entry_count = 0;  ///< Of its lists.
  std::uint64_t least_key = 0;
  std::uint64_t key_limit = 0;
  std::uint32_t task_keys = 0;  ///< How many keys each task checks.
  std::uint32_t tile_runs = 0;  ///< How many run ends are fetched at a time: most often all of a tile's.

  /// Run ends or patch indices.
  [[nodiscard]] BITFOLD_FN const Node& keys() const { return *(this - keys_back); }
  [[nodiscard]] BITFOLD_FN const Node& values() const { return *(this - values_back); }
  [[nodiscard]] BITFOLD_FN const Node& input() const { return *(this - 1); }
  [[nodiscard]] BITFOLD_FN const Node& source() const { return *(this - steps); }

  [[nodiscard]] BITFOLD_FN bool has_keys() const { return op == Op::run_end || op == Op::patches; }
  [[nodiscard]] BITFOLD_FN bool is_leaf() const { return op < Op::run_end; }
  [[nodiscard]] BITFOLD_FN bool is_plain() const { return op == Op::load && addend == 0; }
  /// Whether it cannot work in place, since its values may differ in size from its input's.
  [[nodiscard]] BITFOLD_FN bool changes_side() const {
    return op == Op::dictionary || op == Op::cast || op == Op::join;
  }
  /// The most keys that its positions can meet.
  [[nodiscard]] BITFOLD_FN std::uint64_t window_size() const { return lesser(entry_count, length); }
  [[nodiscard]] BITFOLD_FN bool is_windowed() const { return entry_count > length; }
};

/// A strip is the tiles that go through a chain together: as many as fill this, or one.
inline constexpr unsigned kStripBytes = 4096;
/// A task is a few strips, and a warp's work. The tasks of a block share its staged dictionaries.
inline constexpr unsigned kBlockTasks = 4;
inline constexpr unsigned kMostStagedBytes = 32 << 10;

/// Entries [begin, end) of a node's lists.
struct Entries {
  std::uint64_t begin;
  std::uint64_t end;

  // For bisecting them, down to the first whose key is not too low, or else the last.
  [[nodiscard]] BITFOLD_FN bool is_single() const { return end - begin == 1; }
  [[nodiscard]] BITFOLD_FN std::uint64_t middle() const { return (begin + end) / 2 - 1; }
  BITFOLD_FN void keep_half(bool is_middle_too_low) {
    *this = is_middle_too_low ? Entries{middle() + 1, end} : Entries{begin, middle() + 1};
  }
};

/// One tree's work.
struct alignas(16) Job {
  std::byte* values = nullptr;
  std::uint64_t length = 0;
  std::uint64_t task_stride = 0;   ///< The places from a task's first strip to the next task's.
  std::uint64_t strip_stride = 0;  ///< The places from one of its strips to the next.
  std::uint32_t root = 0;
  std::uint32_t first_block = 0;
  std::uint32_t phase = 0;  ///< The place of value 0 in the first strip.
  std::uint32_t strip_values = 0;
  std::uint32_t task_strips = 0;
  std::uint32_t staged_bytes = 0;
  std::uint32_t first_side_bytes = 0;
  std::uint32_t task_bytes = 0;
  std::uint32_t keyed_span = 0;  ///< All nodes that have keys are among so many that end with the root.

  [[nodiscard]] BITFOLD_FN std::uint32_t block_bytes() const {
    return staged_bytes + kBlockTasks * task_bytes;
  }
};

/// Places [begin, end) are inside the column. The others of its tiles hold anything.
struct alignas(16) Strip {
  std::uint64_t origin;  ///< The position of place 0, which may have wrapped below 0.
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t number;  ///< In its task.

  /// `place` counts from the start of the column's first strip. Past the task's last strip it has no places.
  BITFOLD_FN static Strip at(const Job& job, std::uint64_t place, std::uint32_t number) {
    const std::uint64_t places = job.phase + job.length;
    const std::uint64_t left = place < places && number < job.task_strips ? places - place : 0;
    return {place - job.phase, place == 0 ? job.phase : 0,
            static_cast<std::uint32_t>(lesser<std::uint64_t>(left, job.strip_values)), number};
  }
  [[nodiscard]] BITFOLD_FN Strip next(const Job& job) const {
    return at(job, origin + job.phase + job.strip_stride, number + 1);
  }

  [[nodiscard]] BITFOLD_FN std::uint64_t first() const { return origin + begin; }
  [[nodiscard]] BITFOLD_FN unsigned count() const { return end - begin; }
  [[nodiscard]] BITFOLD_FN unsigned tile_count() const { return divide_up(end, kTileValues); }
};

/// Scratch memory is laid out in multiples of this, which is a row of FastLanes words.
inline constexpr unsigned kRowBytes = 128;

/// What a task keeps in its scratch memory before the two sides that values pass between. In a GPU's
/// registers, these and all that the compiler derives from them would spill.
struct alignas(16) Notes {
  Job job;
  Strip strip;
  std::uint64_t task;  ///< Its number in the job.
  const Node* root;
  Outcome* outcome;
  Entries ahead[kMaxTreeDepth];  ///< For each node of the chain, those that later strips may need.
};

inline constexpr unsigned kNotesBytes = divide_up(sizeof(Notes), kRowBytes) * kRowBytes;
/// Besides the two sides. Unpacking and storing may read a row past them.
inline constexpr unsigned kTaskExtraBytes = kNotesBytes + kRowBytes;
inline constexpr unsigned kMostBlockBytes =
    kMostStagedBytes + kBlockTasks * (kTaskExtraBytes + 2 * kTileValues * sizeof(std::uint64_t));

/// Calls `f` with a value of the unsigned type of that size.
template <class F>
BITFOLD_FN void with_element(unsigned bytes_log2, F&& f) {
  if (bytes_log2 == 2) {
    f(std::uint32_t{});
  } else if (bytes_log2 == 3) {
    f(std::uint64_t{});
  } else if (bytes_log2 == 1) {
    f(std::uint16_t{});
  } else {
    f(std::uint8_t{});
  }
}

inline constexpr unsigned kPackAlignment = 16;

/// Values that move in one access, from memory of any type.
template <class Element, unsigned Count = 1>
struct __attribute__((may_alias, aligned(lesser<unsigned>(sizeof(Element) * Count, kPackAlignment)))) Pack {
  Element at[Count];
};

template <class Element>
BITFOLD_FN Element element_at(const std::byte* memory, std::size_t index) {
  return reinterpret_cast<const Pack<Element>*>(memory)[index].at[0];
}

template <class Element>
BITFOLD_FN void set_element(std::byte* memory, std::size_t index, std::uint64_t value) {
  reinterpret_cast<Pack<Element>*>(memory)[index].at[0] = static_cast<Element>(value);
}

/// The same for a value of the node's size.
BITFOLD_FN void put(const Node& node, std::byte* memory, std::size_t index, std::uint64_t value) {
  with_element(node.bytes_log2, [&]<class Element>(Element) { set_element<Element>(memory, index, value); });
}

}  // namespace bitfold::tree
