// Decodes a bp32 stream as it lies, on the host or in one thread of your own kernel. bp32.cuh has the
// decoders for a warp and a block, and bare.hpp the calls that write such streams and decode whole ones at
// full speed.
#pragma once

#include "bitfold/engine/bp32_blocks.hpp"

namespace bitfold::bp32 {

struct View {
  const std::uint32_t* words = nullptr;
  std::size_t word_count = 0;
  bool is_prefixed = false;
  bool is_delta = false;

  /// As the stream claims it.
  [[nodiscard]] BITFOLD_FN std::uint32_t value_count() const { return word_count > 0 ? words[0] : 0; }
};

/// Up to 128 values.
struct Group {
  Widths widths;
  const std::uint32_t* payload = nullptr;
  std::uint32_t first = 0;  ///< The index of its first value.
  std::uint32_t count = 0;  ///< 0 past the last group.
};

/// Gives the groups in turn, and checks each against the words that are there.
class Groups {
 public:
  BITFOLD_FN explicit Groups(const View& stream)
      : stream_(stream),
        count_(stream.value_count()),
        next_(1 + (stream.is_prefixed ? divide_up<std::size_t>(count_, kGroupValues) : 0)) {}

  /// A group that is not legal ends them.
  BITFOLD_FN Group next() {
    const std::size_t head = stream_.is_prefixed ? 1 + done_ / kGroupValues : next_;
    if (done_ == count_ || head >= stream_.word_count) return {};
    const Widths widths{stream_.words[head]};
    const unsigned count = lesser(count_ - done_, unsigned{kGroupValues});
    const std::size_t start = next_ + (stream_.is_prefixed ? 0 : 1);
    const unsigned size = widths.payload_words();
    if (!widths.are_legal() || widths.words_before(divide_up(count, kBlockValues)) != size ||
        start + size > stream_.word_count)
      return {};
    next_ = start + size;
    done_ += count;
    return {widths, stream_.words + start, done_ - count, count};
  }

  /// After the last: whether all were legal, and the stream ends with them.
  [[nodiscard]] BITFOLD_FN bool is_whole() const { return done_ == count_ && next_ == stream_.word_count; }

 private:
  View stream_;
  std::uint32_t count_;
  std::uint32_t done_ = 0;
  std::size_t next_;
};

/// Calls f(index, value) for each value in order. Returns false if the stream is not legal, perhaps after
/// some calls. It reads no word outside the stream, and gives no index from `value_count()` up.
template <class F>
BITFOLD_FN bool decode(const View& stream, F f) {
  Groups groups(stream);
  std::uint32_t before = 0;
  for (Group group = groups.next(); group.count > 0; group = groups.next()) {
    BitReader reader{group.payload};
    for (unsigned i = 0; i < group.count; ++i) {
      const std::uint32_t value = before + reader.take(group.widths[i / kBlockValues]);
      before = stream.is_delta ? value : 0;
      f(group.first + i, value);
    }
  }
  return groups.is_whole();
}

}  // namespace bitfold::bp32
