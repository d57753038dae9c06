// Tables of peers' sizes: comma-separated, with a file's name first and numbers after it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bitfold::bench {

using TableRow = std::vector<std::string>;

/// Throws unless the table starts with these headings and each row has a number under all but the first.
std::vector<TableRow> read_table(const std::filesystem::path& path, const std::string& headings);

}  // namespace bitfold::bench
