// The headers of frames and segments. Parsing trusts nothing; docs/format.md is the specification.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "format/page.hpp"
#include "format/stages.hpp"
#include "format/tiling.hpp"

namespace bitfold {

inline constexpr unsigned kFormatVersion = 1;
void check_version(unsigned version);

/// The byte 0x89, then "BFL". lists/frame.hpp has what follows.
inline constexpr std::uint32_t kListsMagic = 0x4C464289;

/// Where things stand in a frame's header, in words.
namespace header_word {
inline constexpr unsigned kMagic = 0;
inline constexpr unsigned kVersion = 1;  ///< With the header's own size in its high half.
inline constexpr unsigned kArray = 2;
inline constexpr unsigned kBound = 3;
inline constexpr unsigned kStep = 5;
inline constexpr unsigned kFill = 7;
inline constexpr unsigned kShape = 9;
}  // namespace header_word

inline constexpr std::size_t kFramePrefixBytes = 8;  ///< Enough to tell the size of the header.
inline constexpr std::size_t kMaxFrameHeaderBytes = 160 + kMaxLabelLength;
/// In a segment, with those for its dictionary. Each has its name in the header.
inline constexpr unsigned kMaxUserStages = 4;
inline constexpr std::size_t kMaxSegmentHeaderBytes =
    std::size_t{4} * (2 + 2 * kMaxStages + kCheckWords) + kMaxUserStages * kMaxStageNameBytes;
inline constexpr std::size_t kDirectoryEntryBytes = 8;

BITFOLD_FN std::uint64_t directory_bytes(std::uint32_t segment_count) {
  return kDirectoryEntryBytes * (segment_count - 1);
}

struct StoredHeader : FrameHeader {
  std::uint64_t step = 0;
};

/// The header with its check.
std::vector<std::uint32_t> frame_header_words(const StoredHeader& header);
/// Refuses anything but a frame of this version.
std::size_t frame_header_bytes(std::span<const std::byte> prefix);
StoredHeader parse_frame_header(std::span<const std::byte> bytes);

inline constexpr std::uint32_t kMaxDictionaryEntries = 1U << 22;
/// A GPU decodes a dictionary of up to this many entries into shared memory, and reads larger ones by entry.
inline constexpr std::uint32_t kSmallDictionaryEntries = 4096;

struct DictionaryChoice {
  std::uint32_t capacity = 0;  ///< A power of two, or 0 for no dictionary.
  Program values;
  bool operator==(const DictionaryChoice&) const = default;
};

/// How one segment is coded.
struct Choice {
  TileLayout layout;
  Program program;  ///< With a dictionary, for its codes.
  DictionaryChoice dictionary{};
  bool operator==(const Choice&) const = default;
};

/// A segment's header, in a form that device code can copy and compare.
struct SegmentHeader {
  std::uint32_t word_count = 0;
  std::uint32_t words[kMaxSegmentHeaderBytes / 4] = {};

  static SegmentHeader of(const Choice& choice, std::uint32_t segment_number);
  /// The size of the header that starts with this word.
  BITFOLD_FN static unsigned word_count_from(std::uint32_t first_word) {
    return 1 + (first_word >> 24) + kCheckWords;
  }
};

struct ChoiceFault {
  bool is_in_dictionary = false;
  ProgramFault fault;
};

/// The first reason why a choice of known stages cannot code this array.
std::optional<ChoiceFault> find_fault(const Choice& choice, const ArraySpec& spec, Bound::Kind bound);

/// `bytes` may go on past the header.
Choice parse_segment_header(std::span<const std::byte> bytes, const Segment& segment,
                            const FrameHeader& frame);

/// The bytes of a segment before its dictionary and pages: header and index.
std::uint64_t segment_prefix_bytes(const Choice& choice, const Segment& segment);
/// Throws unless a segment with this header can have this size.
void check_segment_bytes(std::uint64_t bytes, const Choice& choice, const Segment& segment);
std::uint64_t max_segment_bytes(const Segment& segment);
/// The most entries with which a dictionary keeps the segment within that.
std::uint32_t most_dictionary_entries(const Choice& choice, const Segment& segment);

[[noreturn]] void throw_damaged(const std::string& cause);

}  // namespace bitfold
