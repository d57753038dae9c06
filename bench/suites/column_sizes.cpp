// The columns as they are, never repeated: sizes beside Parquet's from a table, and one core's rates.
#include <algorithm>

#include "host_machine.hpp"
#include "suites/suites.hpp"
#include "table.hpp"

namespace bitfold::bench {
namespace {

Measurement measure_file(const std::filesystem::path& path, unsigned repeats) {
  const HostMachine core;
  const Column column = read_column(path);
  const Sample sample = Sample::of(core, column, column.bytes.size());
  return measure(core, sample, *with_simple_calls(core, sample), repeats);
}

/// bitfold's ratio and, if there is a table, that as a multiple of Parquet's.
Figures beside_parquet(const std::vector<TableRow>& table, const std::filesystem::path& path,
                       const Measurement& result) {
  if (table.empty()) return {{"ratio", result.ratio()}};
  const auto row =
      std::ranges::find_if(table, [&](const TableRow& cells) { return cells[0] == path.filename(); });
  if (row == table.end()) throw std::runtime_error("the table of sizes lacks " + path.filename().string());
  const auto bytes = double(result.frame_bytes);
  return {{"ratio", result.ratio()},
          {"x Snappy", std::stod(row->at(2)) / bytes},
          {"x zstd", std::stod(row->at(3)) / bytes}};
}

}  // namespace

void run_column_size_suite(const Settings& settings, Report& report) {
  const std::vector<std::filesystem::path> paths = column_files(settings.columns);
  if (paths.empty()) return;
  std::vector<TableRow> table;
  if (!settings.column_sizes.empty()) {
    table = read_table(settings.column_sizes, "file,raw_bytes,parquet_snappy_bytes,parquet_zstd_bytes");
  }

  for (const std::filesystem::path& path : paths) {
    report.run("size/column/" + path.stem().string(), [&] {
      const Measurement result = measure_file(path, settings.repeats);
      Figures figures = beside_parquet(table, path, result);
      figures.insert(figures.end(), {{"frame bytes", double(result.frame_bytes)},
                                     {"enc GB/s", result.encode_rate()},
                                     {"dec GB/s", result.decode_rate()}});
      return figures;
    });
  }
  report.run("size/column/geometric-mean", [&] {
    std::vector<Figures> rows;
    rows.reserve(paths.size());
    for (const std::filesystem::path& path : paths)
      rows.push_back(beside_parquet(table, path, measure_file(path, 1)));
    Figures means = geometric_means(rows);
    if (!table.empty()) figure_named(means, "x Snappy").target = at_least(1);
    return means;
  });
}

}  // namespace bitfold::bench
