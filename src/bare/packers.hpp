// One tile between its strands and the stream, on either back end. Payloads pass through an aligned buffer,
// whose place in the stream is the back end's business. Nothing here believes a head.
#pragma once

#include "bare/job.hpp"
#include "bitfold/engine/frame_words.hpp"

namespace bitfold::bare {

template <class Warp>
using Codes = Strands<std::uint32_t, Warp>;

/// `planes` and cuSZp.
template <class Warp>
class PlanePacker {
 public:
  using Words = typename Warp::Words;

  BITFOLD_FN PlanePacker(const Job& job, std::uint32_t tile)
      : job_(job), tile_(tile), blocks_(job.packing.cut, job.packing.layout == Layout::cuszp) {}

  /// Returns the size of the payload, as `take_heads` does.
  BITFOLD_FN unsigned describe(Codes<Warp>& codes) {
    blocks_.describe(codes, job_.packing.selects_outliers);
    return blocks_.byte_count();
  }

  BITFOLD_FN void pack(Codes<Warp>& codes, std::uint32_t* payload) const { blocks_.pack(codes, payload); }

  BITFOLD_FN void write_heads(std::byte* stream) const {
    Warp::each([&](unsigned lane) {
      if (!has_block(lane) || job_.packing.cut.part_of(lane) > 0) return;
      const std::uint32_t head = stored({blocks_.heads()[lane]});
      std::byte* at = stream + block(lane) * job_.packing.head_bytes();
      at[0] = static_cast<std::byte>(head);
      if (job_.packing.head_bytes() == 2) at[1] = static_cast<std::byte>(head >> 8);
    });
  }

  /// As they are stored, for `take_heads`.
  BITFOLD_FN Words load_heads(const std::byte* stream) const {
    return Warp::lanes([&](unsigned lane) { return has_block(lane) ? load_head(stream, block(lane)) : 0; });
  }

  BITFOLD_FN unsigned take_heads(const Words& heads, Outcome& outcome) {
    blocks_.set_heads(Warp::lanes([&](unsigned lane) -> std::uint32_t {
      if (BITFOLD_MOSTLY(is_legal(heads[lane]))) return parsed(heads[lane]).bits;
      Fault{Fault::Kind::bad_head, block(lane), heads[lane]}.report(outcome);
      return 0;
    }));
    return blocks_.byte_count();
  }

  /// What `take_heads` returns, by one thread.
  BITFOLD_FN unsigned payload_bytes(const std::byte* stream) const {
    unsigned bytes = 0;
    const std::uint64_t first = block(0);
    const auto count = static_cast<unsigned>(
        lesser<std::uint64_t>(greater(job_.block_count, first) - first, job_.packing.cut.count));
    for (unsigned i = 0; i < count; ++i) {
      const std::uint32_t head = load_head(stream, first + i);
      bytes += is_legal(head) ? parsed(head).payload_bytes(job_.packing.cut.plane_bytes()) : 0;
    }
    return bytes;
  }

  BITFOLD_FN void unpack(Codes<Warp>& codes, const std::uint32_t* buffer, unsigned first_byte) const {
    blocks_.unpack(codes, buffer, first_byte);
  }

 private:
  [[nodiscard]] BITFOLD_FN std::uint64_t block(unsigned lane) const {
    return std::uint64_t{tile_} * job_.packing.cut.count + job_.packing.cut.block_of(lane);
  }
  [[nodiscard]] BITFOLD_FN bool has_block(unsigned lane) const {
    return job_.packing.cut.block_of(lane) < job_.packing.cut.count && block(lane) < job_.block_count;
  }

  [[nodiscard]] BITFOLD_FN std::uint32_t load_head(const std::byte* stream, std::uint64_t block) const {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(stream);
    return job_.packing.head_bytes() == 2 ? bytes[2 * block] | bytes[2 * block + 1] << 8 : bytes[block];
  }
  [[nodiscard]] BITFOLD_FN bool is_legal(std::uint32_t head) const {
    return stored(parsed(head)) == head && parsed(head).fits(8 * job_.packing.word_bytes);
  }

  [[nodiscard]] BITFOLD_FN std::uint32_t stored(PlaneHead head) const {
    if (head.outlier_bytes() == 0) return head.rate();
    const unsigned length = head.outlier_bytes() - 1;
    return head.rate() | (job_.packing.layout == Layout::cuszp ? 0x80 | length << 5 : 0x100 | length << 9);
  }

  [[nodiscard]] BITFOLD_FN PlaneHead parsed(std::uint32_t bytes) const {
    if (job_.packing.layout == Layout::cuszp && job_.packing.selects_outliers && bytes >= 0x80)
      return PlaneHead::of(bytes & 31, (bytes >> 5 & 3) + 1);
    return PlaneHead::of(bytes & 0x7F, bytes > 0xFF ? (bytes >> 9 & 3) + 1 : 0);
  }

  const Job& job_;
  std::uint32_t tile_;
  PlaneBlocks<std::uint32_t, Warp> blocks_;
};

inline constexpr unsigned kTileGroups = kLanes / bp32::kGroupBlocks;

/// Blocks past the last have none but 0.
BITFOLD_FN bool is_legal_width(const Job& job, unsigned width, std::uint64_t block) {
  return width <= (block < job.block_count ? 32U : 0U);
}

/// These two report what is not legal.
BITFOLD_FN bool check_width(const Job& job, unsigned width, std::uint64_t block, Outcome& outcome) {
  if (BITFOLD_MOSTLY(is_legal_width(job, width, block))) return true;
  Fault{Fault::Kind::bad_head, block, width}.report(outcome);
  return false;
}

BITFOLD_FN bool check_widths(const Job& job, bp32::Widths widths, std::uint64_t group, Outcome& outcome) {
  if (BITFOLD_MOSTLY(widths.are_legal() && group + 1 < job.group_count())) return true;
  BITFOLD_NO_UNROLL
  for (unsigned i = 0; i < bp32::kGroupBlocks; ++i) {
    if (!check_width(job, widths[i], group * bp32::kGroupBlocks + i, outcome)) return false;
  }
  return true;
}

/// Both forms of bp32. In the interleaved one, the widths count as payload.
template <class Warp>
class Bp32Packer {
 public:
  using Words = typename Warp::Words;

  BITFOLD_FN Bp32Packer(const Job& job, std::uint32_t tile) : job_(job), tile_(tile) {}

  BITFOLD_FN unsigned describe(const Codes<Warp>& codes) {
    widths_ = Blocks::widths_of(codes);
    return place();
  }

  BITFOLD_FN void pack(const Codes<Warp>& codes, std::uint32_t* payload) const {
    Blocks::pack(codes, widths_, starts_, payload);
    if (!job_.packing.is_interleaved()) return;
    const Words firsts =
        Warp::pick_each(starts_, [](unsigned lane) { return lane - lane % bp32::kGroupBlocks; });
    Warp::each([&](unsigned lane) {
      if (has_group(lane))
        put_bytes(payload, 4 * (firsts[lane] - 1) + bp32::Widths::byte_of(lane % bp32::kGroupBlocks),
                  widths_[lane], 1);
    });
  }

  BITFOLD_FN void write_heads(std::byte* stream) const {
    if (job_.packing.is_interleaved()) return;
    Warp::each([&](unsigned lane) {
      if (has_group(lane)) stream[head_at(lane)] = static_cast<std::byte>(widths_[lane]);
    });
  }

  /// These three are for prefixed heads, and find none in an interleaved stream.
  BITFOLD_FN Words load_heads(const std::byte* stream) const {
    return Warp::lanes([&](unsigned lane) { return load_width(stream, lane); });
  }

  BITFOLD_FN unsigned take_heads(const Words& heads, Outcome& outcome) {
    widths_ = Warp::lanes([&](unsigned lane) {
      return check_width(job_, heads[lane], block(lane), outcome) ? heads[lane] : 0;
    });
    return place();
  }

  BITFOLD_FN unsigned payload_bytes(const std::byte* stream) const {
    unsigned words = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const unsigned width = load_width(stream, lane);
      words += is_legal_width(job_, width, block(lane)) ? width : 0;
    }
    return 4 * words;
  }

  /// For an interleaved payload whose words are `word_at(i)`. Its heads were checked when it was found.
  template <class WordAt>
  BITFOLD_FN unsigned follow_heads(WordAt word_at) {
    Words groups{};
    for (unsigned first = 0, at = 0; first < kLanes && has_group(first); first += bp32::kGroupBlocks) {
      bp32::Widths group{word_at(at)};
      if (!group.are_legal()) group = {};
      at += 1 + group.payload_words();
      Warp::each([&](unsigned lane) {
        groups[lane] = lane - first < bp32::kGroupBlocks ? group.word : groups[lane];
      });
    }
    widths_ =
        Warp::lanes([&](unsigned lane) { return bp32::Widths{groups[lane]}[lane % bp32::kGroupBlocks]; });
    return place();
  }

  BITFOLD_FN void unpack(Codes<Warp>& codes, const std::uint32_t* buffer, unsigned first_byte) const {
    Blocks::unpack(codes, widths_, starts_, buffer + first_byte / 4);
  }

 private:
  using Blocks = bp32::Blocks<std::uint32_t, Warp>;

  [[nodiscard]] BITFOLD_FN std::uint64_t block(unsigned lane) const {
    return std::uint64_t{tile_} * kLanes + lane;
  }
  [[nodiscard]] BITFOLD_FN bool has_group(unsigned lane) const {
    return tile_ * kTileGroups + lane / bp32::kGroupBlocks < static_cast<std::uint32_t>(job_.group_count());
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t head_at(unsigned lane) const {
    return job_.packing.first_head() + block(bp32::Widths::byte_of(lane));
  }

  [[nodiscard]] BITFOLD_FN unsigned load_width(const std::byte* stream, unsigned lane) const {
    return !job_.packing.is_interleaved() && has_group(lane) ? static_cast<unsigned>(stream[head_at(lane)])
                                                             : 0;
  }

  BITFOLD_FN unsigned place() {
    const Words sizes = Warp::lanes([&](unsigned lane) {
      const bool follows_widths =
          job_.packing.is_interleaved() && lane % bp32::kGroupBlocks == 0 && has_group(lane);
      return widths_[lane] + (follows_widths ? 1 : 0);
    });
    const Words before = Warp::exclusive_sum(sizes);
    starts_ = Warp::lanes([&](unsigned lane) { return before[lane] + sizes[lane] - widths_[lane]; });
    return 4 * Warp::sum(sizes);
  }

  const Job& job_;
  std::uint32_t tile_;
  Words widths_;
  Words starts_;
};

/// Writes what a stream has besides heads and payloads. Threads may share that, as for `write_headers`.
BITFOLD_FN void write_surroundings(const Job& job, std::byte* stream, unsigned first = 0,
                                   unsigned stride = 1) {
  if (job.packing.is_bp32()) {
    if (first == 0) store_u32(stream, static_cast<std::uint32_t>(job.value_count));
    return;
  }
  for (std::uint64_t at = job.heads_end() + first; at < job.first_payload; at += stride)
    stream[at] = std::byte{0};
}

BITFOLD_FN void check_count(const Job& job, const DecodeBuffers& buffers) {
  if (job.packing.is_bp32() && load_u32(buffers.stream) != job.value_count)
    Fault{Fault::Kind::wrong_count}.report(*buffers.outcome);
}

}  // namespace bitfold::bare
