// Queries and random access on a view, which is made beforehand and timed apart. Each call returns when it is
// done, and so its time includes the launch and the wait.
#include <cstring>
#include <random>

#include "bitfold/view.hpp"
#include "mapped.hpp"
#include "suites/suites.hpp"

namespace bitfold::bench {
namespace {

struct Scanned {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};

/// Of values below 2^16, with 32-bit partial sums so that it runs at the speed of memory.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
Scanned raw_scan(std::span<const std::uint32_t> values, std::uint32_t least, std::uint32_t most) {
  constexpr std::size_t kBlock = 4096;
  Scanned all;
  for (std::size_t first = 0; first < values.size(); first += kBlock) {
    std::uint32_t count = 0;
    std::uint32_t sum = 0;
    for (const std::uint32_t value : values.subspan(first, std::min(kBlock, values.size() - first))) {
      const std::uint32_t matches = value - least <= most - least ? ~0U : 0;
      count -= matches;
      sum += value & matches;
    }
    all.count += count;
    all.sum += sum;
  }
  return all;
}

std::span<const std::uint32_t> words_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / 4};
}

struct Viewed {
  Sample sample;
  Bytes frame;
  View view;

  Viewed(const Machine& machine, Sample made)
      : sample(std::move(made)),
        frame(sample.frame.first(compress(sample.view(), sample.frame, sample.options, machine.execution()))),
        view(frame, machine.execution()) {}

  [[nodiscard]] double rate(double seconds) const { return double(sample.original.size()) / seconds / 1e9; }
};

/// The range is the middle half of the values, which every tile has some of.
Figures queries(const Settings& settings, const Machine& machine, const Column& column, bool has_target) {
  const Execution execution = machine.execution();
  const auto rate_of = [&](const Viewed& viewed, const std::function<void()>& work) {
    return viewed.rate(measure_seconds(machine, settings.repeats, work));
  };
  const Viewed viewed(machine, Sample::of(machine, column, kGiB));
  const View& view = viewed.view;
  const auto [lowest, highest] = std::ranges::minmax(words_of(column.bytes));
  const std::uint32_t least = lowest + (highest - lowest) / 4;
  const std::uint32_t most = highest - (highest - lowest) / 4;
  Scanned expected;
  for (const std::uint32_t value : words_of(column.bytes)) {
    const std::uint64_t times = value >= least && value <= most ? kGiB / column.bytes.size() : 0;
    expected = {expected.count + times, expected.sum + times * value};
  }
  const Filter filter{Predicate::between(least, most)};
  std::optional<Target> target;
  if (has_target && is_gpu(machine)) {
    target = at_least(8000);
  } else if (has_target) {
    target = at_least(rate_of(viewed, [&] {
      const Scanned scanned = raw_scan(words_of(viewed.sample.original), least, most);
      require(scanned.count == expected.count && scanned.sum == expected.sum);
    }));
  }
  const Mapped<std::byte> bitmap(machine, view.mask_bytes());
  Execution into_sample = execution;
  into_sample.allocate = [&](std::size_t) {
    return std::shared_ptr<std::byte>(std::shared_ptr<void>(), viewed.sample.decoded.data());
  };
  return {
      {"view GB/s",
       rate_of(viewed, [&] { require(View(viewed.frame, execution).tile_count() == view.tile_count()); })},
      {"count GB/s", rate_of(viewed, [&] { require(view.count(filter, execution) == expected.count); }),
       target},
      {"sum GB/s", rate_of(viewed, [&] { require(view.sum(filter, execution) == Number(expected.sum)); }),
       target},
      {"min GB/s",
       rate_of(viewed, [&] { require(view.min(filter, execution)->as<std::uint32_t>() >= least); })},
      {"mask GB/s",
       rate_of(viewed, [&] { require(view.mask(filter, bitmap.bytes(), execution) == expected.count); })},
      {"values GB/s", rate_of(viewed, [&] {
         require(view.values(filter, into_sample).spec.value_count() == expected.count);
       })}};
}

Figures takes(const Settings& settings, const Machine& machine, const Column& column) {
  const Viewed viewed(machine, Sample::of(machine, column, kGiB));
  const std::size_t size = type_bytes(column.type);
  Figures figures;
  for (const std::size_t count :
       {std::size_t{1} << 10, std::size_t{1} << 20, std::size_t{1} << (is_gpu(machine) ? 24 : 22)}) {
    std::mt19937_64 random(count);
    std::vector<std::uint64_t> indices(count);
    std::vector<std::byte> expected(count * size);
    for (std::size_t i = 0; i < count; ++i) {
      indices[i] = random() % (kGiB / size);
      std::memcpy(&expected[i * size], &column.bytes[indices[i] * size % column.bytes.size()], size);
    }
    const Mapped<std::uint64_t> placed(machine, count);
    const Mapped<std::byte> values(machine, expected.size());
    placed.store(indices);
    const double seconds = measure_seconds(
        machine, settings.repeats,
        [&] { viewed.view.take({placed.data(), count}, values.bytes(), machine.execution()); },
        [&] {
          require(values.load() == expected);
          machine.poison(values.bytes());
        });
    figures.push_back({"M/s of 2^" + std::to_string(std::countr_zero(count)), double(count) / seconds / 1e6,
                       count == 1 << 24 ? std::optional(at_least(2000)) : std::nullopt});
  }
  return figures;
}

Figures field_calls(const Settings& settings, const Machine& machine) {
  const Execution execution = machine.execution();
  const Viewed viewed(machine, Sample::of(machine, settings.fields, {kUsualField}));
  const Sample& sample = viewed.sample;
  const Filter positive{Predicate::above(0)};
  const std::uint64_t count = viewed.view.count(positive, {.forgo_presets = true});
  const std::optional<Number> sum = viewed.view.sum(positive, {.forgo_presets = true});
  const auto seconds = [&](const std::function<void()>& work) {
    return measure_seconds(machine, settings.repeats, work);
  };
  Figures figures{
      {"count GB/s", viewed.rate(seconds([&] { require(viewed.view.count(positive, execution) == count); }))},
      {"sum GB/s", viewed.rate(seconds([&] { require(viewed.view.sum(positive, execution) == sum); }))}};
  for (const std::uint64_t side : {16, 64, 400}) {
    const Region box(3, {101, 101 + side});
    // The last line of the box, beside the same of the original.
    const ArrayView line{&sample.original[4 * (((100 + side) * 512 + 100 + side) * 512 + 101)],
                         {Type::f32, {side}}};
    const double time = measure_seconds(
        machine, settings.repeats, [&] { decompress(viewed.frame, box, sample.decoded, execution); },
        [&] {
          require(machine.count_broken_promises(line, &sample.decoded[4 * side * (side * side - 1)],
                                                sample.promise) == 0);
        });
    figures.push_back({"cube of " + std::to_string(side) + " us", time * 1e6});
  }
  return figures;
}

}  // namespace

void run_view_suite(const Settings& settings, Report& report, const Machine& machine) {
  const std::string side = side_of(machine);
  const auto run_queries = [&](const std::string& name, const Column& column, bool has_target = false) {
    report.run(side + "/query/" + name, [&] { return queries(settings, machine, column, has_target); });
  };
  const auto through = [](Column column, const char* pipeline) {
    column.pipeline = pipeline;
    return column;
  };
  const Column bytes = PackedColumn{Type::u32, 8}.generate();
  for (const PackedColumn packed : {PackedColumn{Type::u32, 3}, {Type::u32, 8}, {Type::u32, 16}})
    run_queries(packed.name(), packed.generate(), packed.bits <= 8);
  run_queries("chosen/u32/8-bits", through(bytes, ""), true);
  run_queries("groups/u32/8-bits", through(bytes, "for | groups"));
  run_queries("dict/256", dictionary_column(256));
  run_queries("runs/100", run_column(1 << 18, 100));
  report.run(side + "/query/field", [&] { return field_calls(settings, machine); });

  const auto run_takes = [&](const std::string& name, const Column& column) {
    report.run(side + "/take/" + name, [&] { return takes(settings, machine, column); });
  };
  run_takes("for/u32/8-bits", bytes);
  run_takes("alp/f64/16-bits", PackedColumn{Type::f64, 16}.generate());
  run_takes("dict/256", dictionary_column(256));
  run_takes("delta/i32", walk_column());
}

}  // namespace bitfold::bench
