// Trees over buffers that the vortex-data package wrote. tests/vortex/ makes the cases and runs this on them.
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/suite.hpp"

namespace bitfold::test {
namespace {

/// One line of cases.txt, whose words are taken in order.
class Case {
 public:
  Case(std::filesystem::path folder, const std::string& line, Memory memory)
      : folder_(std::move(folder)), words_(line), memory_(memory) {}

  template <class T = std::uint64_t>
  T take() {
    T value{};
    if (!(words_ >> value)) throw std::runtime_error("the case is cut short");
    return value;
  }

  Bytes take_file() {
    const auto path = folder_ / take<std::string>();
    Bytes bytes(std::filesystem::file_size(path));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    return bytes;
  }

  /// Braces evaluate from left to right, as function arguments need not.
  Tree take_tree() {
    const auto builder = take<std::string>();
    if (builder == "load") return std::apply(Tree::load, std::tuple{take_type(), take_buffer()});
    if (builder == "unpack") {
      return std::apply(Tree::unpack,
                        std::tuple{take_type(), take_buffer(), take<unsigned>(), take(), take<unsigned>()});
    }
    if (builder == "sequence")
      return std::apply(Tree::sequence, std::tuple{take_type(), take(), take(), take()});
    if (builder == "dictionary") return std::apply(Tree::dictionary, std::tuple{take_tree(), take_tree()});
    if (builder == "zigzag") return take_tree().zigzag();
    if (builder == "constant") {
      const auto [type, bits, length] = std::tuple{take_type(), take(), take()};
      return Tree::constant(type, bits, length);
    }
    if (builder == "frame_of_reference") {
      const auto [reference, column] = std::tuple{take(), take_tree()};
      return column.frame_of_reference(reference);
    }
    if (builder == "patched") {
      const auto [offset, column, indices, values] =
          std::tuple{take(), take_tree(), take_tree(), take_tree()};
      return column.patched(indices, values, offset);
    }
    if (builder == "run_end") {
      const auto [length, offset, ends, values] = std::tuple{take(), take(), take_tree(), take_tree()};
      return Tree::run_end(ends, values, length, offset);
    }
    if (builder == "alp") {
      const auto [e, f, codes] = std::tuple{take<unsigned>(), take<unsigned>(), take_tree()};
      return codes.alp(e, f);
    }
    if (builder == "alp_rd_left") {
      std::vector<std::uint16_t> top_bits(take());
      for (std::uint16_t& entry : top_bits) entry = take<std::uint16_t>();
      return Tree::alp_rd_left(take_tree(), top_bits);
    }
    if (builder == "alp_rd") {
      const auto [width, left, right] = std::tuple{take<unsigned>(), take_tree(), take_tree()};
      return Tree::alp_rd(left, right, width);
    }
    if (builder != "slice") throw std::runtime_error("there is no builder named " + builder);
    const auto [begin, end, column] = std::tuple{take(), take(), take_tree()};
    return column.slice(begin, end);
  }

 private:
  Type take_type() { return parse_type(take<std::string>()); }
  std::span<const std::byte> take_buffer() { return buffers_.emplace_back(memory_, take_file()).span(); }

  std::filesystem::path folder_;
  std::istringstream words_;
  Memory memory_;
  std::vector<Block> buffers_;
};

BITFOLD_SUITE_ON_EACH_DEVICE(VortexBuffers);

TEST_P(VortexBuffers, DecodeToTheirColumnsInOneCall) {
  const char* folder = std::getenv("BITFOLD_VORTEX_CASES");
  if (folder == nullptr)
    GTEST_SKIP() << "BITFOLD_VORTEX_CASES does not name a folder from tests/vortex/cases.py";
  struct Expectation {
    std::string name;
    Bytes values;
    Block decoded;
  };
  std::vector<Case> cases;
  std::vector<Expectation> expectations;
  std::vector<TreeItem> items;
  std::ifstream list(std::filesystem::path(folder) / "cases.txt");
  for (std::string line; std::getline(list, line);) {
    Case& next = cases.emplace_back(folder, line, memory());
    const auto [name, column, first, tree] =
        std::tuple{next.take<std::string>(), next.take_file(), next.take(), next.take_tree()};
    const std::size_t first_byte = first * type_bytes(tree.type());
    ASSERT_LE(first_byte + tree.byte_count(), column.size()) << name;
    const auto values = std::span(column).subspan(first_byte, tree.byte_count());
    expectations.push_back({name, {values.begin(), values.end()}, Block(memory(), values.size())});
    items.push_back({tree, expectations.back().decoded.span()});
  }
  ASSERT_FALSE(items.empty());
  bitfold::decode(items, {device()});
  for (const auto& [name, values, decoded] : expectations)
    EXPECT_TRUE(same_bytes(decoded.read(), values)) << name;
}

}  // namespace
}  // namespace bitfold::test
