#!/usr/bin/env bash
# Usage: test_wheel.sh PYTHON
# Builds a wheel from a copy of the checkout, and installs from git with no CUDA. Each runs the main job in a
# new environment, once the copy is gone. PYTHON has the packages of requirements/test.txt.
#
# It compiles the library twice more, which takes seconds where ccache is CMake's compiler launcher.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
python=$(realpath --no-symlinks "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
# The cache knows objects by their paths from a build folder that lies in the checkout.
export TMPDIR=$scratch CCACHE_BASEDIR=$scratch SKBUILD_BUILD_DIR=build PIP_DISABLE_PIP_VERSION_CHECK=1

mkdir "$scratch/copy"
git -C "$source" ls-files -z --cached --others --exclude-standard |
  tar --directory "$source" --null --ignore-failed-read --files-from - --create | tar --directory "$scratch/copy" --extract
cd "$scratch"
git -C copy init --quiet
git -C copy add --all
git -C copy -c user.name=test -c user.email=test@example.invalid commit --quiet --message copy

install() {
  "$python" -m venv --without-pip "$1"
  "$python" -m pip --python "$1/bin/python" install --quiet --no-compile "${@:2}"
}
"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./copy
install from-wheel wheels/bitfold-*.whl
install from-git --config-settings cmake.define.BITFOLD_CUDA=OFF "git+file://$scratch/copy"
rm -rf copy

for environment in from-wheel from-git; do
  "$environment/bin/python" "$source/tests/wheel/main_job.py"
done

plugins=$(from-wheel/bin/python -c 'import bitfold; print(bitfold.hdf5_plugin_path())')
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
for format in 2 3; do
  PYTHONPATH=$packages from-wheel/bin/python "$source/tests/wheel/entry_points.py" "$plugins" $format
done
echo "The wheel and the installation from git both work."
