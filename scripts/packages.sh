#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for some jobs, and says so.
#   scripts/packages.sh program|build|bundle|dist|lint|fuzz|picture...
set -euo pipefail

program=(g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev libhwy-dev libjpeg-dev libpng-dev
  zlib1g-dev libdeflate-dev libtiff-dev libwebp-dev libstb-dev libarchive-dev libheif-dev libopencv-imgproc-dev
  liblapack-dev)
packages=()
for job in "$@"; do
  case $job in
    program) packages+=("${program[@]}") ;;
    build) packages+=("${program[@]}" libopencv-features2d-dev libopencv-calib3d-dev libgtest-dev libgmock-dev
      fish zsh parallel pngcheck libimage-exiftool-perl python3-venv) ;;
    bundle) packages+=(binutils patchelf gfortran) ;;
    dist) packages+=(dpkg-dev file) ;;
    # Other versions of clang-format and clang-tidy judge the same code differently.
    lint) packages+=(git clang-format-14 clang-tidy-14 shellcheck python3-venv) ;;
    fuzz) packages+=(clang-14 libclang-rt-14-dev) ;;
    picture) packages+=(imagemagick fonts-dejavu-core) ;;
    *) echo "usage: scripts/packages.sh program|build|bundle|dist|lint|fuzz|picture..." >&2 && exit 2 ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu. If a step fails, install the equivalents of: ${packages[*]}" >&2
  exit 0
fi

install_missing() {
  local package missing=() as_root=() apt
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing missing packages: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { echo "That needs root, and sudo is not installed." >&2 && exit 1; }
    as_root=(sudo)
  fi
  apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_missing "${packages[@]}"
# Since 1.16, libheif's decoders are packages apart.
if [[ " ${packages[*]} " == *" libheif-dev "* ]] && pkg-config --atleast-version 1.16 libheif; then
  install_missing libheif-plugin-libde265 libheif-plugin-dav1d
fi
