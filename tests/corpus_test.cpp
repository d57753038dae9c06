// Real fields, from the folder that BITFOLD_SHARED names: corpus/fields/*.npy, and the sizes that other
// compressors reach in reference/field_sizes.csv.
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "io/array_source.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

class Corpus : public OnEachDevice {
 protected:
  void SetUp() override {
    if (std::getenv("BITFOLD_SHARED") == nullptr) GTEST_SKIP() << "BITFOLD_SHARED is not set";
    OnEachDevice::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(, Corpus, ::testing::Values(Device::cpu, Device::cuda),
                         ::testing::PrintToStringParamName());

std::string shared_path(const std::string& name) { return std::getenv("BITFOLD_SHARED") + ("/" + name); }

Array load_field(const std::string& name) {
  io::FileSource file(shared_path("corpus/fields/" + name));
  io::ArraySource source(file);
  Array array(source.spec());
  source.read(0, array.bytes);
  return array;
}

struct Reference {
  std::string file;
  double abs_bound;
  double cuszp_bytes;
};

/// Each unmasked field at 1e-2, 1e-3 and 1e-4 of its range.
std::vector<Reference> references() {
  std::ifstream table(shared_path("reference/field_sizes.csv"));
  std::vector<Reference> rows;
  std::string line;
  std::getline(table, line);
  EXPECT_TRUE(contains(line, "file,range_fraction,abs_bound,raw_bytes,cuszp_bytes,"));
  while (std::getline(table, line)) {
    std::istringstream fields(line);
    std::array<std::string, 5> cells;
    for (std::string& cell : cells) std::getline(fields, cell, ',');
    rows.push_back({cells[0], std::stod(cells[2]), std::stod(cells[4])});
  }
  return rows;
}

TEST_P(Corpus, FieldsHoldTheirBoundsAndBeatCuszp) {
  const std::vector<Reference> rows = references();
  ASSERT_FALSE(rows.empty());
  double log_sum = 0;
  for (const auto& [file, abs_bound, cuszp_bytes] : rows) {
    SCOPED_TRACE(file);
    const auto bytes =
        static_cast<double>(expect_round_trip(load_field(file), {Bound::absolute(abs_bound)}).frame.size());
    EXPECT_LE(bytes, cuszp_bytes) << "at " << abs_bound;
    log_sum += std::log(cuszp_bytes / bytes);
  }
  EXPECT_GE(std::exp(log_sum / static_cast<double>(rows.size())), 1.35);
}

Array with_mean_in_mask(Array array) {
  const auto is_masked = [&](std::size_t i) { return std::abs(array.value(i)) > 1e30; };
  long double sum = 0;
  std::size_t count = 0;
  for (std::size_t i = 0; i < array.size(); ++i) {
    sum += is_masked(i) ? 0 : array.value(i);
    count += is_masked(i) ? 0 : 1;
  }
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (is_masked(i)) array.set(i, static_cast<double>(sum / count));
  }
  return array;
}

TEST_P(Corpus, MaskedFieldsHoldTheirBoundsAndCostLittleMore) {
  constexpr std::array kFiles{"ocean_atlas_temp_fill_4d.npy", "ocean_current_fill_3d.npy",
                              "pop_ocean_temp_fill_2d.npy"};
  double log_sum = 0;
  for (const char* file : kFiles) {
    SCOPED_TRACE(file);
    const Array array = load_field(file);
    const auto bytes = static_cast<double>(expect_round_trip(array, {Bound::range(1e-3)}).frame.size());
    const Bytes unmasked = encode_on(Device::cpu, with_mean_in_mask(array), {Bound::range(1e-3)});
    log_sum += std::log(bytes / static_cast<double>(unmasked.size()));
    for (const double fraction : {1e-2, 1e-4}) expect_round_trip(array, {Bound::range(fraction)});
  }
  EXPECT_LE(std::exp(log_sum / kFiles.size()), 1.1);
}

}  // namespace
}  // namespace bitfold::test
