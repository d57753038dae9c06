// Streams that cuSZp and GENIE wrote themselves.
#include "support/layouts.hpp"
#include "support/shared_files.hpp"

namespace bitfold::test {
namespace {

using BareGolden = OnSharedFiles;
INSTANTIATE_TEST_SUITE_P(, BareGolden, ::testing::Values(Device::cpu, Device::cuda),
                         ::testing::PrintToStringParamName());

Array widened_to(Type type, const Array& floats) {
  Array array(type, floats.spec.shape);
  for (std::size_t i = 0; i < array.size(); ++i) array.set(i, static_cast<double>(floats.value(i)));
  return array;
}

TEST_P(BareGolden, CuszpStreamsAreWrittenAndRead) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Array input = widened_to(type, load_npy("golden/cuszp/input.npy"));
    const Array decoded = widened_to(type, load_npy("golden/cuszp/decoded.npy"));
    for (const std::string rank : {"1", "2", "3"}) {
      for (const std::string mode : {"fixed", "plain", "outlier"}) {
        const std::string file =
            (std::ostringstream() << rank << "D_" << mode << "_" << type_name(type)).str();
        const std::string format = (std::ostringstream() << "cuszp:" << rank << "d:" << mode).str();
        expect_stream(device(), input, {format, Bound::absolute(0.125)},
                      load_bytes("golden/cuszp/" + file + ".cuszp"), decoded);
      }
    }
  }
}

TEST_P(BareGolden, GenieStreamsAreWrittenAndRead) {
  for (const std::string name : {"every_width", "one_value", "ragged_129", "ragged_1000"}) {
    const Array input = load_npy("golden/bp32/" + name + ".npy");
    expect_stream(device(), input, {"bp32"}, load_bytes("golden/bp32/" + name + ".bp32"), input);
  }
}

}  // namespace
}  // namespace bitfold::test
