// Everything about a tree that can be checked without reading its buffers.
#include "format/refuse.hpp"
#include "plan/executor.hpp"
#include "tree/encoding.hpp"

namespace bitfold {
namespace {

using std::to_string;
using tree::Op;

/// So that no sum of a length and an offset overflows.
constexpr std::uint64_t kMostOffset = std::uint64_t{1} << 62;

std::string name_of(Type type) { return std::string(type_name(type)); }
unsigned bits_of(Type type) { return 8 * static_cast<unsigned>(type_bytes(type)); }
bool is_unsigned(Type type) { return type <= Type::u64; }
bool is_signed(Type type) { return type >= Type::i8 && type <= Type::i64; }

void require_integers(Type type, const std::string& what) {
  if (!is_unsigned(type) && !is_signed(type)) refuse(what + " must be integers, not " + name_of(type));
}

void require_same_length(const Tree& a, const Tree& b, const std::string& what) {
  if (a.length() != b.length())
    refuse(what + " differ in length: " + to_string(a.length()) + " and " + to_string(b.length()));
}

void require_buffer(std::span<const std::byte> buffer, Type type) {
  if (buffer.empty()) return;
  if (buffer.data() == nullptr) refuse("the buffer's pointer is null");
  if (!is_aligned(buffer.data(), type))
    refuse("a buffer of " + name_of(type) + " is not aligned to " + to_string(type_bytes(type)) + " bytes");
}

/// One more than the largest index that the type holds. Nodes take all values for unsigned, so this limit is
/// what catches the negative ones.
std::uint64_t index_limit(Type type) {
  return std::uint64_t{1} << lesser(bits_of(type) - (is_signed(type) ? 1 : 0), 63U);
}

void require_keys(const Tree& keys, const Tree& values, std::uint64_t offset, const std::string& what) {
  require_integers(keys.type(), what);
  require_same_length(keys, values, what + " and their values");
  if (offset > kMostOffset) refuse("the offset of " + what + " is past 2^62");
}

}  // namespace

Tree::Tree(Encoding encoding) : length_(encoding.node.length) {
  if (length_ > kMaxArrayBytes / type_bytes(encoding.type))
    refuse("the column is past the limit of 2^48 bytes");
  encoding.node.bytes_log2 = static_cast<std::uint8_t>(element_bytes_log2(encoding.type));
  for (const auto* child : {&encoding.input, &encoding.keys, &encoding.values}) {
    if (!*child) continue;
    const Encoding& below = *(*child)->encoding_;
    encoding.depth = greater(encoding.depth, below.depth + 1);
    encoding.searches = greater(encoding.searches, below.searches + (child == &encoding.keys ? 1 : 0));
  }
  if (encoding.searches > kMaxTreeSearches)
    refuse("run ends and patch indices lie within each other deeper than the limit of " +
           to_string(kMaxTreeSearches));
  if (encoding.depth > kMaxTreeDepth)
    refuse("the tree is deeper than the limit of " + to_string(kMaxTreeDepth) + " levels");
  encoding_ = std::make_shared<const Encoding>(std::move(encoding));
}

Type Tree::type() const { return encoding_->type; }

Tree Tree::load(Type type, std::span<const std::byte> values) {
  if (values.size() % type_bytes(type) != 0)
    refuse(to_string(values.size()) + " bytes are not a whole number of " + name_of(type) + " values");
  require_buffer(values, type);
  return Tree({type, {.op = Op::load, .data = values.data(), .length = values.size() / type_bytes(type)}});
}

Tree Tree::unpack(Type type, std::span<const std::byte> packed, unsigned width, std::uint64_t length,
                  unsigned offset) {
  require_integers(type, "packed values");
  if (width > bits_of(type))
    refuse("a width of " + to_string(width) + " bits is too much for " + name_of(type));
  if (offset >= kTileValues)
    refuse("the offset of packed values must be below 1024, not " + to_string(offset));
  if (width == 0) return constant(type, 0, length);
  require_buffer(packed, type);
  Tree packed_tree({type,
                    {.op = Op::unpack,
                     .width = static_cast<std::uint8_t>(width),
                     .data = packed.data(),
                     .offset = offset,
                     .length = length}});
  const std::uint64_t bytes =
      length == 0 ? 0 : divide_up(offset + length, kTileValues) * tree::kRowBytes * width;
  if (packed.size() < bytes) {
    refuse(to_string(length) + " values of " + to_string(width) + " bits from offset " + to_string(offset) +
           " take " + to_string(bytes) + " bytes, and the buffer has " + to_string(packed.size()));
  }
  return packed_tree;
}

Tree Tree::sequence(Type type, std::uint64_t first, std::uint64_t step, std::uint64_t length) {
  require_integers(type, "the values of a sequence");
  return Tree({type, {.op = Op::sequence, .addend = first, .operands = {step}, .length = length}});
}

Tree Tree::constant(Type type, std::uint64_t bits, std::uint64_t length) {
  return Tree({type, {.op = Op::sequence, .addend = bits, .length = length}});
}

Tree Tree::dictionary(const Tree& codes, const Tree& values) {
  require_integers(codes.type(), "dictionary codes");
  if (values.length() == 0 && codes.length() > 0) refuse("there are codes, but their dictionary is empty");
  const std::uint64_t count = lesser(values.length(), index_limit(codes.type()));
  return Tree({.type = values.type(),
               .node = {.op = Op::dictionary, .length = codes.length(), .entry_count = count},
               .input = codes,
               .values = values.slice(0, count)});
}

Tree Tree::run_end(const Tree& ends, const Tree& values, std::uint64_t length, std::uint64_t offset) {
  require_keys(ends, values, offset, "run ends");
  if (ends.length() == 0 && length > 0) refuse("there are no runs to cover " + to_string(length) + " values");
  return Tree({.type = values.type(),
               .node = {.op = Op::run_end,
                        .offset = offset + 1,
                        .length = length,
                        .entry_count = ends.length(),
                        .key_limit = index_limit(ends.type())},
               .keys = ends,
               .values = values});
}

Tree Tree::alp_rd_left(const Tree& codes, std::span<const std::uint16_t> top_bits) {
  tree::Node listed{.op = Op::listed, .length = top_bits.size()};
  if (top_bits.size_bytes() > sizeof listed.operands)
    refuse("ALP-RD's table has at most 8 entries, not " + to_string(top_bits.size()));
  if (!top_bits.empty()) std::memcpy(listed.operands, top_bits.data(), top_bits.size_bytes());
  return dictionary(codes, Tree({Type::u16, listed}));
}

Tree Tree::alp_rd(const Tree& left, const Tree& right, unsigned right_width) {
  if (left.type() != Type::u16) refuse("ALP-RD's left parts must be u16, not " + name_of(left.type()));
  if (right.type() != Type::u32 && right.type() != Type::u64)
    refuse("ALP-RD's right parts must be u32 or u64, not " + name_of(right.type()));
  if (right_width >= bits_of(right.type()))
    refuse("right parts of " + to_string(right_width) + " bits leave ALP-RD no room for left ones");
  require_same_length(left, right, "ALP-RD's left and right parts");
  return Tree(
      {.type = right.type() == Type::u32 ? Type::f32 : Type::f64,
       .node = {.op = Op::join, .width = static_cast<std::uint8_t>(right_width), .length = left.length()},
       .input = left,
       .values = right});
}

Tree Tree::patched(const Tree& indices, const Tree& values, std::uint64_t offset) const {
  require_keys(indices, values, offset, "patch indices");
  if (values.type() != type())
    refuse("patches of " + name_of(values.type()) + " do not fit a column of " + name_of(type()));
  if (indices.length() > length_)
    refuse(to_string(indices.length()) + " patches are too many for " + to_string(length_) + " values");
  if (indices.length() == 0) return *this;
  return Tree({.type = type(),
               .node = {.op = Op::patches,
                        .offset = offset,
                        .length = length_,
                        .entry_count = indices.length(),
                        .least_key = offset,
                        .key_limit = lesser(offset + length_, index_limit(indices.type()))},
               .input = *this,
               .keys = indices,
               .values = values});
}

Tree Tree::frame_of_reference(std::uint64_t reference) const {
  require_integers(type(), "the values under a frame of reference");
  Tree shifted = *this;
  shifted.reference_ += reference;
  return shifted;
}

Tree Tree::zigzag() const {
  if (!is_unsigned(type())) refuse("zigzag takes unsigned integers, not " + name_of(type()));
  constexpr std::array kSigned{Type::i8, Type::i16, Type::i32, Type::i64};
  return Tree({kSigned[element_bytes_log2(type())], {.op = Op::zigzag, .length = length_}, *this});
}

Tree Tree::alp(unsigned e, unsigned f) const {
  if (type() != Type::i32 && type() != Type::i64) refuse("ALP takes i32 or i64, not " + name_of(type()));
  const bool is_wide = type() == Type::i64;
  const Type real = is_wide ? Type::f64 : Type::f32;
  const unsigned largest = is_wide ? 22 : 10;  // The last powers of ten that are exact.
  if (greater(e, f) > largest)
    refuse("ALP's exponents are at most " + to_string(largest) + " for " + name_of(real));
  return Tree({real, {.op = Op::alp, .operands = {e, f}, .length = length_}, *this});
}

Tree Tree::cast(Type type) const {
  require_integers(this->type(), "both sides of a cast");
  if (type != Type::datetime64 && type != Type::timedelta64) require_integers(type, "both sides of a cast");
  const std::uint64_t sign = is_signed(this->type()) ? index_limit(this->type()) : 0;
  return Tree({type, {.op = Op::cast, .operands = {sign}, .length = length_}, *this});
}

Tree Tree::slice(std::uint64_t begin, std::uint64_t end) const {
  if (begin > end || end > length_) {
    refuse("the slice " + to_string(begin) + ":" + to_string(end) + " does not lie inside " +
           to_string(length_) + " values");
  }
  Tree part = *this;
  part.first_ += begin;
  part.length_ = end - begin;
  return part;
}

}  // namespace bitfold
