#!/usr/bin/env bash
# Usage: test_package.sh BUILD_FOLDER [CMAKE_OPTION...]
# Installs the build, moves the prefix, and then builds and runs a C and a C++ program against it.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$scratch/moved"
"$scratch/moved/bin/bitfold" --version

if grep -rF --include '*.cmake' -e "$source/" -e "$build/" -e -march -e -ffp- "$scratch/moved"; then
  echo "The package exports a path or a flag of this build." >&2
  exit 1
fi

for program in C:simple_call.c CXX:simple_call.cpp; do
  language=${program%:*}
  cmake -S "$source/cmake/consumer" -B "$scratch/$language" -DCMAKE_PREFIX_PATH="$scratch/moved" \
    -DLANGUAGE="$language" -DSOURCE="$source/examples/${program#*:}" --no-warn-unused-cli "$@"
  cmake --build "$scratch/$language"
  "$scratch/$language/consumer"
done
