#include "lists/frame.hpp"

namespace bitfold::lists {

std::array<std::uint32_t, Header::kBytes / 4> Header::words() const {
  std::array<std::uint32_t, kBytes / 4> words{kListsMagic, kFormatVersion | unsigned{has_duplicates} << 16};
  auto* bytes = reinterpret_cast<std::byte*>(words.data());
  store_u64(bytes + 8, offsets_bytes);
  store_u64(bytes + 16, check_of(std::span(words).first(4), check_seed(0, 0)));
  return words;
}

Header Header::parse(std::span<const std::byte> start, std::uint64_t frame_bytes) {
  if (start.size() < 4 || load_u32(start.data()) != kListsMagic)
    throw Error(Status::not_a_frame, "not a frame of lists: it does not start as one");
  if (start.size() < kBytes) throw_damaged("it is cut short");
  const std::uint32_t version_and_flags = load_u32(start.data() + 4);
  check_version(version_and_flags & 0xFFFF);
  const Header header{(version_and_flags >> 16) != 0, load_u64(start.data() + 8)};
  if (std::memcmp(header.words().data(), start.data(), kBytes) != 0)
    throw_damaged("its header fails its check");
  if (header.offsets_bytes > frame_bytes - kBytes) throw_damaged("it is cut short");
  return header;
}

bool is_index_type(Type type) { return type <= Type::i64 && type_bytes(type) >= 4; }

}  // namespace bitfold::lists
