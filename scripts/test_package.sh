#!/usr/bin/env bash
# Usage: test_package.sh BUILD_FOLDER [CMAKE_OPTION...]
# Installs the build, moves the prefix, and then builds and runs a C and a C++ program against it, one with
# stages of its own, and those that decode in their own kernels.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$scratch/moved"
"$scratch/moved/bin/bitfold" --version

if grep -rF --include '*.cmake' -e "$source/" -e "$build/" -e -march "$scratch/moved"; then
  echo "The package exports a path or a flag of this build." >&2
  exit 1
fi

for program in C:simple_call.c CXX:simple_call.cpp; do
  language=${program%:*}
  cmake -S "$source/cmake/consumer" -B "$scratch/$language" -DCMAKE_PREFIX_PATH="$scratch/moved" \
    -DLANGUAGE="$language" -DSOURCE="$source/examples/${program#*:}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    --no-warn-unused-cli "$@"
  if grep -F -e -ffp- -e bitfold/inner "$scratch/$language/compile_commands.json"; then
    echo "bitfold::bitfold passes on what only bitfold::extend should." >&2
    exit 1
  fi
  cmake --build "$scratch/$language"
  "$scratch/$language/consumer"
done

cmake -S "$source/examples/own_stages" -B "$scratch/own" -DCMAKE_PREFIX_PATH="$scratch/moved" --no-warn-unused-cli "$@"
cmake --build "$scratch/own"
"$scratch/own/own_stages" "$scratch/own.bfz"

if grep -q 'set(bitfold_HAS_CUDA ON)' -r "$scratch/moved" --include bitfold-config.cmake; then
  cmake -S "$source/examples/in_kernels" -B "$scratch/in" -DCMAKE_PREFIX_PATH="$scratch/moved" --no-warn-unused-cli "$@"
  cmake --build "$scratch/in"
  for program in histogram query6; do
    "$scratch/in/$program" || (($? == 77))  # There is no GPU.
  done
fi

refuses() {
  local message
  if message=$("$scratch/moved/bin/bitfold" "$@" 2>&1) || [[ $message != *"stage 'gray'"* ]]; then
    echo "bitfold $1 does not refuse a stage that it lacks by its name: $message" >&2
    exit 1
  fi
}
refuses info "$scratch/own.bfz"
refuses decompress "$scratch/own.bfz" "$scratch/own.npy"
