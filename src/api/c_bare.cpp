// The C API for bare streams.
#include "api/c_calls.hpp"
#include "bitfold/bare.hpp"

using namespace bitfold;     // NOLINT(google-build-using-namespace)
using namespace bitfold::c;  // NOLINT(google-build-using-namespace)

namespace {

bare::Options options_of(const bitfold_bare_options* options) {
  const auto& [format, bound_kind, bound, pipeline] = given(options, "the options");
  return {&given(format, "the format"),
          {enum_of(bound_kind, Bound::Kind::pointwise, "bound kind"), bound},
          pipeline != nullptr ? pipeline : ""};
}

}  // namespace

bitfold_status bitfold_bare_max_bytes(const bitfold_spec* spec, const bitfold_bare_options* options,
                                      uint64_t* stream_bytes) {
  return guarded([&] {
    given(stream_bytes, "the size") =
        bare::max_stream_bytes(spec_of(given(spec, "the spec")), options_of(options));
  });
}

bitfold_status bitfold_bare_compress(const void* array, const bitfold_spec* spec, void* stream,
                                     uint64_t capacity_bytes, bitfold_bare_report* report,
                                     const bitfold_bare_options* options,
                                     const bitfold_execution* execution) {
  return guarded([&] {
    bitfold_bare_report& result = given(report, "the report");
    const bare::Report made = bare::compress({array, spec_of(given(spec, "the spec"))},
                                             buffer_of(stream, capacity_bytes, "the stream"),
                                             options_of(options), execution_of(execution));
    result = {made.stream_bytes, made.bound.value, made.largest_error};
  });
}

bitfold_status bitfold_bare_decompress(const void* stream, uint64_t stream_bytes, const bitfold_spec* spec,
                                       void* array, uint64_t capacity_bytes,
                                       const bitfold_bare_options* options,
                                       const bitfold_execution* execution) {
  return guarded([&] {
    bare::decompress(list_of(static_cast<const std::byte*>(stream), stream_bytes, "the stream"),
                     spec_of(given(spec, "the spec")), buffer_of(array, capacity_bytes, "the array"),
                     options_of(options), execution_of(execution));
  });
}
