#!/usr/bin/env bash
# Usage: test_sanitized.sh BUILD_FOLDER SANITIZERS
# Runs the C++ suite under -fsanitize=SANITIZERS. The CUDA runtime and the emulator's fibers are left out,
# because the sanitizers can follow neither.
set -euo pipefail
build=$1 sanitizers=$2

flags="-O1 -g1 -fno-omit-frame-pointer -fsanitize=$sanitizers -fno-sanitize-recover=all"
cmake -S "$(dirname "$0")/.." -B "$build" -G Ninja --log-level=NOTICE -DCMAKE_BUILD_TYPE=None \
  -DBITFOLD_CUDA=OFF -DBITFOLD_TESTS=ON -DBITFOLD_EMULATOR=OFF \
  -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags"
cmake --build "$build" --target bitfold_tests

# Some cases ask for more memory than there is, and expect an error.
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
export UBSAN_OPTIONS=print_stacktrace=1
"$build/tests/bitfold_tests" --gtest_brief=1
