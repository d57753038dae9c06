#include "table.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace bitfold::bench {
namespace {

bool is_number(const std::string& cell) {
  double number = 0;
  return static_cast<bool>(std::istringstream(cell) >> number);
}

}  // namespace

std::vector<TableRow> read_table(const std::filesystem::path& path, const std::string& headings) {
  const auto refuse = [&] { return std::runtime_error(path.string() + " is no table of " + headings); };
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with(headings)) throw refuse();

  std::vector<TableRow> rows;
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    TableRow& row = rows.emplace_back(1 + std::ranges::count(headings, ','));
    for (std::string& cell : row) std::getline(cells, cell, ',');
    if (!std::all_of(row.begin() + 1, row.end(), is_number)) throw refuse();
  }
  return rows;
}

}  // namespace bitfold::bench
