// Pipelines with no built-in preset, as the library runs them, beside a preset of the same stages.
#include "gpu/gpu_machine.hpp"
#include "gpu/presets.hpp"
#include "suites/suites.hpp"

namespace bitfold::bench {
namespace {

Figures beside_its_preset(const Settings& settings, const Sample& sample, void (*register_preset)()) {
  const GpuMachine gpu;
  const Measurement without = measure(gpu, sample, *with_plan(gpu, sample), settings.repeats);
  const Measurement general = measure(gpu, sample, *with_general_kernels(gpu, sample), settings.repeats);
  register_preset();
  const Measurement with = measure(gpu, sample, *with_plan(gpu, sample), settings.repeats);
  if (without.frame_bytes != with.frame_bytes)
    throw std::runtime_error("the preset's frame has another size");
  Figures figures =
      rate_figures(without, "preset", {with.encode_rate(), with.decode_rate()}, percent_at_least(75, 75));
  figures.insert(figures.end(), {{"preset enc", with.encode_rate()},
                                 {"preset dec", with.decode_rate()},
                                 {"general enc", general.encode_rate()},
                                 {"general dec", general.decode_rate()}});
  return figures;
}

}  // namespace

void run_gpu_pipeline_suite(const Settings& settings, Report& report) {
  report.run("gpu/pipeline/f32-field", [&] {
    Sample sample = Sample::of(GpuMachine(), settings.fields, {kUsualField});
    sample.options.pipeline = "tiles(shape=4x8x32) | quantize | lorenzo(axes=all) | zigzag | patches | lanes";
    return beside_its_preset(settings, sample, register_patched_field);
  });
  report.run("gpu/pipeline/i32-walk", [&] {
    return beside_its_preset(settings, Sample::of(GpuMachine(), walk_column(), kGiB), register_differences);
  });
  report.run("gpu/pipeline/i64-times", [&] {
    return beside_its_preset(settings, Sample::of(GpuMachine(), time_column(), kGiB),
                             register_second_differences);
  });
}

}  // namespace bitfold::bench
