// Match-count search, beside the same on lists that are not compressed, with global atomics.
#include "gpu/gpu_machine.hpp"
#include "gpu/kernels.hpp"
#include "mapped.hpp"
#include "postings.hpp"
#include "suites/suites.hpp"

namespace bitfold::bench {
namespace {

constexpr std::size_t kAllResults = Postings::kQueryCount * Postings::kResults;

/// Short enough that all of a GPU's blocks share a batch evenly.
std::vector<std::uint64_t> pieces_of(const Postings& postings) {
  constexpr std::uint64_t kPieceIds = 4096;
  std::vector<std::uint64_t> pieces;
  for (std::uint64_t query = 0; query < Postings::kQueryCount; ++query) {
    for (std::uint64_t i = postings.query_offsets[query]; i < postings.query_offsets[query + 1]; ++i) {
      const std::uint64_t end = postings.offsets[postings.query_lists[i] + 1];
      for (std::uint64_t at = postings.offsets[postings.query_lists[i]]; at < end; at += kPieceIds)
        pieces.insert(pieces.end(), {query, at, std::min(at + kPieceIds, end)});
    }
  }
  return pieces;
}

/// Its selection leaves each query's results in no order, which spares it a sort.
std::vector<std::uint64_t> sorted_by_query(std::vector<std::uint64_t> best) {
  for (auto row = best.begin(); row != best.end(); row += Postings::kResults)
    std::ranges::sort(row, row + Postings::kResults, std::greater(),
                      [](std::uint64_t entry) { return entry ^ ~0U; });
  return best;
}

Figures beside_plain_search(const Settings& settings, const Postings& postings) {
  const GpuMachine gpu(GpuMachine::Start::idle);
  const std::vector<std::uint64_t> pieces = pieces_of(postings);
  const Mapped<std::uint32_t> plain_ids(gpu, postings.ids.size());
  const Mapped<std::uint64_t> device_pieces(gpu, pieces.size());
  plain_ids.store(postings.ids);
  device_pieces.store(pieces);
  const std::uint32_t id_limit = std::ranges::max(postings.ids) / 16 * 16 + 16;
  const Mapped<std::uint8_t> counters(gpu, Postings::kQueryCount * id_limit);
  const Mapped<std::uint64_t> best(gpu, kAllResults);
  const PlainSearch plain{plain_ids.data(), device_pieces.data(), pieces.size() / 3,  Postings::kQueryCount,
                          id_limit,         counters.data(),      Postings::kResults, best.data()};
  Stream stream = gpu.execution().stream;
  const double counting = measure_seconds(gpu, settings.repeats, [&] { launch_plain_count(plain, stream); });
  const double selecting =
      measure_seconds(gpu, settings.repeats, [&] { launch_plain_select(plain, stream); });
  const std::vector<std::uint64_t> expected = sorted_by_query(best.load());

  const Lists lists(postings.frame(), gpu.execution());
  const Mapped<std::uint32_t> ids(gpu, kAllResults);
  const Mapped<std::uint32_t> counts(gpu, kAllResults);
  const double seconds = measure_seconds(
      gpu, settings.repeats,
      [&] {
        lists.search({postings.query_lists, postings.query_offsets}, Postings::kResults, ids.bytes(),
                     {counts.data(), kAllResults}, gpu.execution());
      },
      [&] {
        require(std::ranges::equal(ids.load(), expected, {}, {},
                                   [](std::uint64_t entry) { return entry & ~0U; }));
        require(std::ranges::equal(counts.load(), expected, {}, {},
                                   [](std::uint64_t entry) { return entry >> 32; }));
        gpu.poison(ids.bytes());
      });
  return {{"us", seconds * 1e6},
          {"plain count us", counting * 1e6},
          {"plain select us", selecting * 1e6},
          {"times as fast", (counting + selecting) / seconds, at_least(2)}};
}

}  // namespace

void run_gpu_search_suite(const Settings& settings, Report& report) {
  for (const std::string& name : posting_names(settings.postings))
    report.run("gpu/search/" + name,
               [&] { return beside_plain_search(settings, {settings.postings, name}); });
}

}  // namespace bitfold::bench
