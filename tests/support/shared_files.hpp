// Real data and other programs' streams, from the folder that BITFOLD_SHARED names.
#pragma once

#include <cstdlib>

#include "io/array_source.hpp"
#include "support/suite.hpp"

namespace bitfold::test {

class OnSharedFiles : public OnEachDevice {
 protected:
  void SetUp() override {
    if (std::getenv("BITFOLD_SHARED") == nullptr) GTEST_SKIP() << "BITFOLD_SHARED is not set";
    OnEachDevice::SetUp();
  }
};

inline std::string shared_path(const std::string& name) {
  return std::getenv("BITFOLD_SHARED") + ("/" + name);
}

inline Array load_npy(const std::string& name) {
  io::FileSource file(shared_path(name));
  io::ArraySource source(file);
  Array array(source.spec());
  source.read(0, array.bytes);
  return array;
}

inline Bytes load_bytes(const std::string& name) {
  io::FileSource file(shared_path(name));
  Bytes bytes(file.size().value_or(0));
  file.read(0, bytes);
  return bytes;
}

}  // namespace bitfold::test
