#include <gtest/gtest.h>

#include "support/runtime.hpp"

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  // The other cases would only repeat what the real library's binary has run.
  if (bitfold::test::is_emulated() && GTEST_FLAG_GET(filter) == "*") GTEST_FLAG_SET(filter, "*Gpu*");
  return RUN_ALL_TESTS();
}
