#pragma once

#include <cfenv>

namespace bitfold {

/// Round to nearest and keep subnormals, for this thread and scope. A program built with -ffast-math, or
/// one that loads such a library, flushes subnormals to zero, and would get other bytes.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace bitfold
