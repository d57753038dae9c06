// The corpus's lists: their size, and the calls on them.
#include <numeric>

#include "mapped.hpp"
#include "postings.hpp"
#include "suites/suites.hpp"
#include "table.hpp"

namespace bitfold::bench {
namespace {

Figures list_calls(const Settings& settings, const Machine& machine, const Postings& postings) {
  const Execution execution = machine.execution();
  const auto seconds = [&](const std::function<void()>& work, const std::function<void()>& check) {
    return measure_seconds(machine, settings.repeats, work, check);
  };
  const auto to_host = [&](const OwnedArray& array) {
    std::vector<std::uint32_t> ids(array.spec.value_count());
    machine.copy(std::as_writable_bytes(std::span(ids)), array.data);
    return ids;
  };
  const Buffer frame = postings.frame();
  std::optional<Lists> lists;
  const double opening = seconds([&] { lists.emplace(frame, execution); }, [] {});

  std::vector<std::uint64_t> all(lists->size());
  std::iota(all.begin(), all.end(), 0);
  OwnedArray result;
  const double decoding = seconds([&] { result = lists->decode(all, execution); },
                                  [&] { require(to_host(result) == postings.ids); });

  std::vector<Lists::Seek> seeks;
  for (const std::uint64_t list : postings.query_lists)
    seeks.push_back({list, postings.list(list)[seeks.size() * 7919 % postings.list(list).size()]});
  std::vector<Lists::Found> found(seeks.size());
  const double seeking =
      seconds([&] { lists->seek(seeks, found, execution); },
              [&] { require(std::ranges::equal(seeks, found, {}, &Lists::Seek::id, &Lists::Found::id)); });

  std::ranges::sort(all, std::greater(), [&](std::uint64_t list) { return postings.list(list).size(); });
  std::vector<std::uint32_t> common;
  std::ranges::set_intersection(postings.list(all[0]), postings.list(all[1]), std::back_inserter(common));
  const double meeting = seconds([&] { result = lists->intersect(std::span(all).first(2), execution); },
                                 [&] { require(to_host(result) == common); });

  const std::size_t query_count = is_gpu(machine) ? Postings::kQueryCount : 32;
  std::vector<std::uint32_t> ids(query_count * Postings::kResults);
  std::vector<std::uint32_t> counts(ids.size());
  const std::vector<std::uint32_t> first_best = postings.best_of(0)[0];
  const double searching = seconds(
      [&] {
        lists->search({postings.query_lists, std::span(postings.query_offsets).first(query_count + 1)},
                      Postings::kResults, std::as_writable_bytes(std::span(ids)), counts, execution);
      },
      [&] { require(std::ranges::equal(first_best, std::span(ids).first(Postings::kResults))); });
  return {{"open us", opening * 1e6},
          {"decode all us", decoding * 1e6},
          {"M seeks/s", double(seeks.size()) / seeking / 1e6},
          {"two longest meet us", meeting * 1e6},
          {"us a query", searching / double(query_count) * 1e6}};
}

void run_sizes(const Settings& settings, Report& report) {
  report.run("size/lists", [&] {
    Figures figures;
    double product = 1;
    for (const TableRow& row : read_table(settings.posting_sizes, "name,raw_bytes,delta_bp32_bytes")) {
      figures.push_back(
          {row[0], double(Postings(settings.postings, row[0]).frame().size()) / std::stod(row[2])});
      product *= figures.back().value;
    }
    figures.push_back({"of bp32's bytes", std::pow(product, 1 / double(figures.size())), at_most(2.0 / 3)});
    return figures;
  });
}

}  // namespace

void run_list_suite(const Settings& settings, Report& report, const Machine& machine) {
  for (const std::string& name : posting_names(settings.postings))
    report.run(side_of(machine) + "/lists/" + name,
               [&] { return list_calls(settings, machine, {settings.postings, name}); });
  if (!is_gpu(machine) && !settings.posting_sizes.empty()) run_sizes(settings, report);
}

}  // namespace bitfold::bench
