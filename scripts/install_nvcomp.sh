#!/usr/bin/env bash
# Usage: install_nvcomp.sh PIP FOLDER
# Puts NVIDIA's nvCOMP package for this CUDA toolkit in FOLDER. It is a peer in the benchmark, which also runs
# without it; nothing else uses it.
set -euo pipefail
pip=$1 folder=$2

if [[ -d $folder/nvidia/libnvcomp ]] || ! command -v nvcc >/dev/null; then exit 0; fi

package=nvidia-libnvcomp-cu$(nvcc --version | sed -En 's/.*release ([0-9]+).*/\1/p')==6.0.0.12
echo "Installing $package, under NVIDIA's licence, in $folder"
"$pip" install --quiet --disable-pip-version-check --no-deps --target "$folder" "$package" ||
  echo "The benchmark will run without nvCOMP."
