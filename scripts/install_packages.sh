#!/usr/bin/env bash
# Usage: install_packages.sh PACKAGE...
# Installs those of the named Debian or Ubuntu packages that are missing. Does nothing if APT=OFF or there is
# no apt: CMake then fetches the libraries that it does not find.
set -euo pipefail

if [[ ${APT:-} == OFF ]] || ! command -v apt-get >/dev/null; then exit 0; fi

is_present() {
  # A tool from elsewhere, such as a newer CMake, serves as well.
  case $1 in
    g++ | cmake | ccache) command -v "$1" >/dev/null ;;
    ninja-build) command -v ninja >/dev/null ;;
    python3-dev) python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ;;
    python3-venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
    *) [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]] ;;
  esac
}

missing=()
for package in "$@"; do
  is_present "$package" || missing+=("$package")
done
if ((${#missing[@]} == 0)); then exit 0; fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

echo "Installing missing packages with apt-get: ${missing[*]}"
# One broken third-party source fails the update, and need not stop the installation.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
