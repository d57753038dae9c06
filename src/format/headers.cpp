#include "format/headers.hpp"

#include <algorithm>
#include <utility>

namespace bitfold {
namespace {

constexpr std::uint32_t kMagic = 0x5A464289;  // The byte 0x89, which no text starts with, then "BFZ".
constexpr std::uint32_t kHasFill = 1U << 4;
constexpr std::uint32_t kIsNullable = 1U << 5;
/// Its settings are the log2 of its capacity in 8 bits, and then the number of stages for its values.
constexpr unsigned kDictionaryId = 18;
/// A user's stage. Its name follows.
constexpr unsigned kNamedId = 255;
constexpr unsigned kNameWords = kMaxStageNameBytes / 4;
constexpr std::size_t kShapeOffset = std::size_t{4} * header_word::kShape;

void append_varint(std::vector<std::byte>& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<std::byte>(value | 0x80));
  bytes.push_back(static_cast<std::byte>(value));
}

std::uint64_t take_varint(std::span<const std::byte>& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 56 && !bytes.empty(); shift += 7) {
    const auto byte = std::to_integer<std::uint64_t>(bytes.front());
    bytes = bytes.subspan(1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  throw_damaged("the shape in its header is malformed");
}

std::uint32_t layout_word(const TileLayout& layout, unsigned stage_words) {
  return layout.shape.x_log2 | layout.shape.y_log2 << 4 | layout.x_axes << 8 |
         unsigned{layout.transposed} << 15 | layout.y_axes << 16 | stage_words << 24;
}

TileLayout layout_from(std::uint32_t word) {
  return {{word & 15, word >> 4 & 15}, word >> 8 & 127, word >> 16 & 255, (word >> 15 & 1) != 0};
}

std::uint64_t segment_page_count(const Choice& choice, const Segment& segment) {
  return page_count(tiling_of(segment, choice.layout)->tile_count, segment.type);
}

std::uint64_t most_page_overhead(std::uint64_t tile_count, Type type) {
  return page_count(tile_count, type) * 4 * (1 + kCheckWords + entry_table_words(type));
}

[[noreturn]] void throw_unknown_stage(const std::string& which, const std::string& why) {
  throw Error(Status::unsupported, "the frame uses stage " + which + ", which " + why);
}

/// The stage words of a segment's header, read from the front.
class StageWords {
 public:
  explicit StageWords(std::span<const std::byte> bytes) : left_(bytes) {}

  [[nodiscard]] bool at_end() const { return left_.empty(); }
  [[nodiscard]] StageCode peek() const { return {at_end() ? 0 : load_u32(left_.data())}; }
  StageCode take_word() { return {load_u32(take(4).data())}; }

  /// With the number that it has in this process.
  StageCode take_stage() {
    const StageCode code = take_word();
    if (code.id() == kNamedId) return StageCode::of(take_name().id, code.settings());
    if (code.id() >= kFirstUserStage || find_stage(code.id()) == nullptr)
      throw_unknown_stage(std::to_string(code.id()), "this build lacks");
    return code;
  }

 private:
  std::span<const std::byte> take(std::size_t count) {
    if (left_.size() < count) throw_damaged("the stages in a segment's header are cut short");
    return std::exchange(left_, left_.subspan(count)).first(count);
  }

  const StageInfo& take_name() {
    std::string name(reinterpret_cast<const char*>(take(kMaxStageNameBytes).data()), kMaxStageNameBytes);
    name.erase(name.find_last_not_of('\0') + 1);
    if (!is_stage_name(name)) throw_damaged("the name of a stage in it is not legal");
    for (const StageInfo& stage : all_stages()) {
      if (stage.id >= kFirstUserStage && stage.name == name) return stage;
    }
    throw_unknown_stage("'" + name + "'", "is a user's own, and which this program has not registered");
  }

  std::span<const std::byte> left_;
};

/// `count` is that of the users' stages before the program, and gains its own.
std::optional<ProgramFault> find_surplus_user_stage(const Program& program, unsigned& count) {
  for (unsigned i = 0; i < program.size; ++i) {
    if (program.stages[i].id() >= kFirstUserStage && ++count > kMaxUserStages)
      return ProgramFault{
          i, "a pipeline has at most " + std::to_string(kMaxUserStages) + " stages that are not built in"};
  }
  return std::nullopt;
}

void check_meaning(const StoredHeader& header) {
  try {
    static_cast<void>(header.spec.value_count());
    check_bound(header.bound, header.spec.type);
  } catch (const Error& error) {
    throw_damaged(std::string("its header is not legal: ") + error.what());
  }
  if (header.bound.kind == Bound::Kind::range ||
      !is_legal_step(header.bound.kind, header.spec.type, header.step)) {
    throw_damaged("the bound in its header is not legal");
  }
}

}  // namespace

void throw_damaged(const std::string& cause) {
  throw Error(Status::damaged, "the frame is damaged: " + cause);
}

std::vector<std::uint32_t> frame_header_words(const StoredHeader& header) {
  const ArraySpec& spec = header.spec;
  std::vector<std::byte> bytes(kShapeOffset);
  for (const std::uint64_t extent : spec.shape) append_varint(bytes, extent);
  for (const char letter : spec.time_unit + spec.label) bytes.push_back(static_cast<std::byte>(letter));

  std::vector<std::uint32_t> words(divide_up(bytes.size(), 4) + kCheckWords);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  const auto put_u64 = [&](std::size_t word, std::uint64_t value) {
    std::memcpy(&words[word], &value, sizeof value);
  };
  words[header_word::kMagic] = kMagic;
  words[header_word::kVersion] = kFormatVersion | static_cast<std::uint32_t>(words.size()) << 16;
  words[header_word::kArray] = static_cast<std::uint32_t>(
      static_cast<unsigned>(spec.type) | spec.shape.size() << 8 | spec.time_unit.size() << 16 |
      (static_cast<unsigned>(header.bound.kind) | (header.fill_value ? kHasFill : 0) |
       (spec.nullable ? kIsNullable : 0))
          << 24);
  put_u64(header_word::kBound, bits_as<std::uint64_t>(header.bound.value));
  put_u64(header_word::kStep, header.step);
  put_u64(header_word::kFill, bits_as<std::uint64_t>(header.fill_value.value_or(0)));
  const std::size_t checked = words.size() - kCheckWords;
  put_u64(checked, check_of({words.data(), checked}, check_seed(0, 0)));
  return words;
}

void check_version(unsigned version) {
  if (version == kFormatVersion) return;
  throw Error(Status::unsupported, "the frame has format version " + std::to_string(version) +
                                       ", and this release reads version " + std::to_string(kFormatVersion));
}

std::size_t frame_header_bytes(std::span<const std::byte> prefix) {
  if (prefix.size() >= 4 && load_u32(prefix.data()) == kListsMagic)
    throw Error(Status::not_a_frame, "the frame holds lists of ids, and not an array: open it as lists");
  if (prefix.size() < 4 || load_u32(prefix.data()) != kMagic) {
    throw Error(Status::not_a_frame, prefix.empty() ? "not a bitfold frame: it is empty"
                                                    : "not a bitfold frame: it does not start as one");
  }
  if (prefix.size() < kFramePrefixBytes) throw_damaged("it is cut short");
  const std::uint32_t word = load_u32(prefix.data() + 4);
  check_version(word & 0xFFFF);
  const std::size_t bytes = std::size_t{4} * (word >> 16);
  if (bytes < kShapeOffset + std::size_t{4} * kCheckWords || bytes > kMaxFrameHeaderBytes) {
    throw_damaged("its header has an impossible size");
  }
  return bytes;
}

StoredHeader parse_frame_header(std::span<const std::byte> bytes) {
  const std::size_t size = frame_header_bytes(bytes);
  if (bytes.size() < size) throw_damaged("it is cut short");
  if (!ends_in_check(bytes.data(), static_cast<unsigned>(size / 4), check_seed(0, 0))) {
    throw_damaged("its header fails its check");
  }
  const auto at = [&](std::size_t word) { return bytes.data() + 4 * word; };
  const std::uint32_t array = load_u32(at(header_word::kArray));
  StoredHeader header;
  header.format_version = kFormatVersion;
  header.spec.type = static_cast<Type>(array & 0xFF);
  header.spec.nullable = (array >> 24 & kIsNullable) != 0;
  header.bound = {static_cast<Bound::Kind>(array >> 24 & 3),
                  bits_as<double>(load_u64(at(header_word::kBound)))};
  header.step = load_u64(at(header_word::kStep));
  if ((array >> 24 & kHasFill) != 0) header.fill_value = bits_as<double>(load_u64(at(header_word::kFill)));

  auto rest = bytes.subspan(kShapeOffset, size - kShapeOffset - std::size_t{4} * kCheckWords);
  header.spec.shape.resize(array >> 8 & 0xFF);
  for (std::uint64_t& extent : header.spec.shape) extent = take_varint(rest);
  std::string text(reinterpret_cast<const char*>(rest.data()), rest.size());
  text.erase(text.find_last_not_of('\0') + 1);
  header.spec.time_unit = text.substr(0, array >> 16 & 0xFF);
  header.spec.label = text.substr(header.spec.time_unit.size());
  check_meaning(header);
  // Writing it again covers every reserved bit and all padding at once.
  if (!std::ranges::equal(std::as_bytes(std::span<const std::uint32_t>(frame_header_words(header))),
                          bytes.first(size))) {
    throw_damaged("its header is not in its one legal form");
  }
  return header;
}

SegmentHeader SegmentHeader::of(const Choice& choice, std::uint32_t segment_number) {
  SegmentHeader header;
  unsigned checked = 1;
  const auto append = [&](const Program& program) {
    for (const StageCode code : std::span(program.stages, program.size)) {
      const bool is_named = code.id() >= kFirstUserStage;
      header.words[checked++] = StageCode::of(is_named ? kNamedId : code.id(), code.settings()).word;
      if (!is_named) continue;
      find_stage(code.id())->name.copy(reinterpret_cast<char*>(header.words + checked), kMaxStageNameBytes);
      checked += kNameWords;
    }
  };
  if (const auto& [capacity, values] = choice.dictionary; capacity > 0) {
    header.words[checked++] = StageCode::of(kDictionaryId, lowest_one(capacity) | values.size << 8).word;
    append(values);
  }
  append(choice.program);
  header.words[0] = layout_word(choice.layout, checked - 1);
  const std::uint64_t check = check_of({header.words, checked}, check_seed(segment_number + 1, 0));
  std::memcpy(header.words + checked, &check, sizeof check);
  header.word_count = checked + kCheckWords;
  return header;
}

std::optional<ChoiceFault> find_fault(const Choice& choice, const ArraySpec& spec, Bound::Kind bound) {
  const auto& [capacity, values] = choice.dictionary;
  const bool is_line = choice.layout.shape.is_line();
  unsigned user_stages = 0;
  if (const auto fault = find_surplus_user_stage(values, user_stages)) return ChoiceFault{true, *fault};
  if (const auto fault = find_surplus_user_stage(choice.program, user_stages))
    return ChoiceFault{false, *fault};
  if (capacity > 0) {
    const Context context{spec.type, Bound::Kind::lossless, true, true, capacity > kSmallDictionaryEntries};
    if (const auto fault = find_fault(values, context)) return ChoiceFault{true, *fault};
    if (!is_line) return ChoiceFault{false, {kMaxStages, "dict needs tiles of shape 1024"}};
  }
  if (spec.nullable && choice.layout != TileLayout::flat(spec.shape.size()))
    return ChoiceFault{false, {kMaxStages, "an array with nulls needs tiles of shape 1024 along its axis"}};
  if (const auto fault = find_fault(choice.program, {spec.type, bound, capacity == 0, is_line}))
    return ChoiceFault{false, *fault};
  return std::nullopt;
}

Choice parse_segment_header(std::span<const std::byte> bytes, const Segment& segment,
                            const FrameHeader& frame) {
  const auto fail = [&](const std::string& cause) {
    throw_damaged("the header of segment " + std::to_string(segment.number) + " " + cause);
  };
  if (bytes.size() < 4) throw_damaged("it is cut short");
  const std::uint32_t first = load_u32(bytes.data());
  const unsigned word_count = SegmentHeader::word_count_from(first);
  if (word_count > kMaxSegmentHeaderBytes / 4) fail("has too many stages");
  if (bytes.size() / 4 < word_count) throw_damaged("it is cut short");
  if (!ends_in_check(bytes.data(), word_count, check_seed(segment.number + 1, 0))) fail("fails its check");

  Choice choice{layout_from(first), {}};
  if (!tiling_of(segment, choice.layout)) fail("has an impossible tile layout");
  StageWords words(bytes.subspan(4, std::size_t{4} * (first >> 24)));
  const auto read_stage = [&](Program& program) {
    if (program.size == kMaxStages) fail("has too many stages");
    program.stages[program.size++] = words.take_stage();
  };
  if (words.peek().id() == kDictionaryId) {
    const std::uint32_t settings = words.take_word().settings();
    if (settings % 256 > lowest_one(kMaxDictionaryEntries)) fail("has too large a dictionary");
    choice.dictionary.capacity = 1U << settings % 256;
    while (choice.dictionary.values.size < settings / 256) read_stage(choice.dictionary.values);
  }
  while (!words.at_end()) read_stage(choice.program);
  if (const auto found = find_fault(choice, frame.spec, frame.bound.kind))
    fail("has an impossible pipeline: " + found->fault.message);
  return choice;
}

std::uint64_t segment_prefix_bytes(const Choice& choice, const Segment& segment) {
  return 4 * (SegmentHeader::of(choice, segment.number).word_count +
              (choice.dictionary.capacity > 0 ? 1 : 0) + segment_page_count(choice, segment));
}

void check_segment_bytes(std::uint64_t bytes, const Choice& choice, const Segment& segment) {
  const std::uint64_t least =
      segment_prefix_bytes(choice, segment) + segment_page_count(choice, segment) * 4 * kCheckWords;
  if (bytes < least || bytes > max_segment_bytes(segment) || bytes % 4 != 0) {
    throw_damaged("segment " + std::to_string(segment.number) + " has an impossible size");
  }
}

std::uint64_t max_segment_bytes(const Segment& segment) {
  const std::uint64_t tiles =
      std::min<std::uint64_t>(max_tile_count(segment.value_count), segment.value_count);
  const std::uint64_t tile_padding = type_bytes(segment.type) < 4 ? 4 - type_bytes(segment.type) : 0;
  const std::uint64_t nulls =
      segment.is_nullable ? 4 * kMostMaskWords * divide_up(segment.value_count, kTileValues) : 0;
  const std::uint64_t empty_dictionary =
      8 + 4 * (1 + kCheckWords) * page_count(divide_up(segment.value_count, kTileValues), segment.type);
  return kMaxSegmentHeaderBytes + most_page_overhead(tiles, segment.type) + segment.byte_count() +
         tiles * tile_padding + nulls + empty_dictionary;
}

std::uint32_t most_dictionary_entries(const Choice& choice, const Segment& segment) {
  // No tile outgrows its codes at their full width by two words, and no entry its value.
  const std::uint64_t padding = std::uint64_t{8} * (tiling_of(segment, choice.layout)->tile_count + 1);
  const auto fits = [&](std::uint32_t count) {
    return count * type_bytes(segment.type) +
               most_page_overhead(divide_up(count, kTileValues), segment.type) +
               std::uint64_t{segment.value_count} * bit_length(count - 1) / 8 + padding <=
           segment.byte_count();
  };
  std::uint32_t most = 0;
  for (std::uint32_t step = choice.dictionary.capacity; step > 0; step /= 2) {
    if (most + step <= choice.dictionary.capacity && fits(most + step)) most += step;
  }
  return most;
}

}  // namespace bitfold
