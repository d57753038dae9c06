// Trees in Vortex's layouts: 1 GiB beside the GPU's copy limit, and 64 MiB beside one core's memcpy.
#include "host_machine.hpp"
#include "suites/suites.hpp"
#include "suites/tree_samples.hpp"

namespace bitfold::bench {
namespace {

struct TreeCase {
  std::string name;
  Type type;
  Tree (*make)(TreeSample&);
  std::optional<Target> percent_of_limit = at_least(90);
};

const std::vector<TreeCase> kCases{
    {"u32-3bit", Type::u32, [](TreeSample& s) { return s.packed(3); }},
    {"u32-8bit", Type::u32, [](TreeSample& s) { return s.packed(8); }},
    {"u32-16bit", Type::u32, [](TreeSample& s) { return s.packed(16); }},
    {"u8-3bit", Type::u8, [](TreeSample& s) { return s.packed(3); }},
    {"u16-8bit", Type::u16, [](TreeSample& s) { return s.packed(8); }},
    {"alp-f32-12bit", Type::f32, [](TreeSample& s) { return s.alp(12); }},
    {"alp-f64-16bit", Type::f64, [](TreeSample& s) { return s.alp(16); }},
    {"dict-64", Type::u32, [](TreeSample& s) { return s.dictionary(64); }},
    {"dict-256", Type::u32, [](TreeSample& s) { return s.dictionary(256); }},
    {"dict-4096", Type::u32, [](TreeSample& s) { return s.dictionary(4096); }},
    {"runs-100", Type::u32, [](TreeSample& s) { return s.runs(100); }},
    {"runs-2048", Type::u32, [](TreeSample& s) { return s.runs(2048); }},
    {"dict-1000000", Type::u32, [](TreeSample& s) { return s.dictionary(1'000'000); }, {}},
    {"runs-of-4", Type::u32, [](TreeSample& s) { return s.runs(s.sample.spec.value_count() / 4); }, {}},
    {"runs-of-4-packed",
     Type::u32,
     [](TreeSample& s) { return s.runs(s.sample.spec.value_count() / 4, true); },
     {}},
    {"u32-8bit-patched", Type::u32, [](TreeSample& s) { return s.patched(8, 100); }, {}},
    {"u32-8bit-from-1", Type::u32, [](TreeSample& s) { return s.packed(8, 1); }, {}},
    {"alp-rd-f64", Type::f64, [](TreeSample& s) { return s.alp_rd(54); }, {}},
};

/// The column is encoded already.
class TreeCodec final : public Codec {
 public:
  TreeCodec(const Machine& machine, const TreeItem& item, std::uint64_t stored_bytes)
      : machine_(machine),
        plan_({&item, 1}, machine.execution()),
        outcome_(machine.allocate(sizeof(Outcome))),
        stored_bytes_(stored_bytes) {}

  void encode() override {}
  std::uint64_t finish_encode() override { return stored_bytes_; }
  void decode() override {
    plan_.decode(reinterpret_cast<Outcome*>(outcome_.data()), machine_.execution().stream);
  }
  void finish_decode() override {
    Outcome outcome;
    machine_.copy(std::as_writable_bytes(std::span(&outcome, 1)), outcome_);
    check(outcome);
  }

 private:
  const Machine& machine_;
  TreePlan plan_;
  Buffer outcome_;
  std::uint64_t stored_bytes_;
};

Measurement measure_tree(const Settings& settings, const Machine& machine, const TreeCase& tree_case,
                         TreeSample& column) {
  const Tree tree = tree_case.make(column);
  TreeCodec codec(machine, {tree, column.sample.decoded}, column.stored_bytes);
  return measure(machine, column.sample, codec, settings.repeats);
}

}  // namespace

void run_gpu_tree_suite(const Settings& settings, Report& report, const Machine& gpu,
                        const std::function<double()>& copy_rate) {
  for (const TreeCase& tree_case : kCases) {
    report.run("gpu/tree/" + tree_case.name, [&] {
      TreeSample column(gpu, tree_case.type, kGiB);
      const Measurement result = measure_tree(settings, gpu, tree_case, column);
      const double limit = result.limit(copy_rate());
      return Figures{{"ratio", result.ratio()},
                     {"dec GB/s", result.decode_rate()},
                     {"dec/limit %", 100 * result.decode_rate() / limit, tree_case.percent_of_limit},
                     {"limit GB/s", limit}};
    });
  }
}

void run_cpu_tree_suite(const Settings& settings, Report& report) {
  const HostMachine core;
  for (const TreeCase& tree_case : kCases) {
    report.run("cpu/tree/" + tree_case.name, [&] {
      TreeSample column(core, tree_case.type, 64 * kMiB);
      const Measurement result = measure_tree(settings, core, tree_case, column);
      const double copy_rate =
          measure_copy(core, column.sample.decoded, column.sample.original, settings.repeats);
      return Figures{{"ratio", result.ratio()},
                     {"dec GB/s", result.decode_rate()},
                     {"dec/memcpy %", 100 * result.decode_rate() / copy_rate},
                     {"memcpy GB/s", copy_rate}};
    });
  }
}

}  // namespace bitfold::bench
