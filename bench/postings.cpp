#include "postings.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "columns.hpp"

namespace bitfold::bench {
namespace {

template <class T>
std::vector<T> read_values(const std::filesystem::path& path, Type type) {
  const Column column = read_column(path);
  if (column.type != type)
    throw std::runtime_error(path.string() + " does not hold " + std::string(type_name(type)));
  std::vector<T> values(column.bytes.size() / sizeof(T));
  std::memcpy(values.data(), column.bytes.data(), column.bytes.size());
  return values;
}

}  // namespace

Postings::Postings(const std::filesystem::path& folder, const std::string& name)
    : ids(read_values<std::uint32_t>(folder / (name + ".values.npy"), Type::u32)),
      offsets(read_values<std::uint64_t>(folder / (name + ".offsets.npy"), Type::u64)),
      query_offsets{0} {
  std::mt19937_64 random(ids.size());
  while (query_offsets.size() <= kQueryCount) {
    std::set<std::uint64_t> lists;
    for (std::size_t i = 0; i < kQueryLists; ++i)
      lists.insert(std::ranges::upper_bound(offsets, random() % ids.size()) - offsets.begin() - 1);
    query_lists.insert(query_lists.end(), lists.begin(), lists.end());
    query_offsets.push_back(query_lists.size());
  }
}

std::array<std::vector<std::uint32_t>, 2> Postings::best_of(std::size_t query) const {
  std::vector<std::uint32_t> counts(std::ranges::max(ids) + std::size_t{1});
  for (std::uint64_t i = query_offsets[query]; i < query_offsets[query + 1]; ++i) {
    for (const std::uint32_t id : list(query_lists[i])) ++counts[id];
  }
  std::array<std::vector<std::uint32_t>, 2> best;
  for (std::uint32_t count = kQueryLists; count > 0; --count) {
    for (std::uint32_t id = 0; id < counts.size() && best[0].size() < kResults; ++id) {
      if (counts[id] != count) continue;
      best[0].push_back(id);
      best[1].push_back(count);
    }
  }
  for (auto& row : best) row.resize(kResults);
  return best;
}

std::vector<std::string> posting_names(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const std::filesystem::path& path : column_files(folder)) {
    if (path.stem().extension() == ".values") names.push_back(path.stem().stem().string());
  }
  return names;
}

}  // namespace bitfold::bench
