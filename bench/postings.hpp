// Sorted lists of ids from a corpus, and queries on them.
#pragma once

#include <filesystem>

#include "bitfold/lists.hpp"

namespace bitfold::bench {

struct Postings {
  static constexpr std::size_t kQueryCount = 1024;
  static constexpr std::size_t kQueryLists = 16;
  static constexpr std::uint32_t kResults = 100;

  std::vector<std::uint32_t> ids;
  std::vector<std::uint64_t> offsets;
  /// Each query has distinct lists, drawn by their lengths as the words of a text are.
  std::vector<std::uint64_t> query_lists;
  std::vector<std::uint64_t> query_offsets;

  /// From NAME.values.npy and NAME.offsets.npy.
  Postings(const std::filesystem::path& folder, const std::string& name);

  [[nodiscard]] std::span<const std::uint32_t> list(std::uint64_t number) const {
    return std::span(ids).subspan(offsets[number], offsets[number + 1] - offsets[number]);
  }
  [[nodiscard]] Buffer frame() const {
    return compress_lists({ids.data(), {Type::u32, {ids.size()}}},
                          {offsets.data(), {Type::u64, {offsets.size()}}});
  }
  /// By the plainest means: the ids, and then their counts.
  [[nodiscard]] std::array<std::vector<std::uint32_t>, 2> best_of(std::size_t query) const;
};

/// None for an empty path.
std::vector<std::string> posting_names(const std::filesystem::path& folder);

}  // namespace bitfold::bench
