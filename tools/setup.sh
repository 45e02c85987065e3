#!/usr/bin/env bash
# Installs what Debian 12 lacks for one job, and says so first.
#
# Usage: tools/setup.sh build|wheel|test|lint
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  ccache clang-22 cmake g++ gcc libcli11-dev libgtest-dev libmlir-22-dev
  libzstd-dev lld-22 llvm-22-dev llvm-22-tools make mlir-22-tools ninja-build
  python3 xz-utils zlib1g-dev
)
test_packages=(ca-certificates git libopenmpi-dev openmpi-bin python3-dev python3-venv)
venv=build/venv
requirements=tools/setup-requirements.txt

sudo=()
((EUID == 0)) || sudo=(sudo)

# Debian 12 has LLVM 22 only among its security updates, which an installer
# turns on and debootstrap does not.
add_security_updates() {
  local list=/etc/apt/sources.list.d/bookworm-security.list
  echo "Adding Debian's security updates, for LLVM 22: $list"
  echo 'deb http://deb.debian.org/debian-security bookworm-security main' |
    "${sudo[@]}" tee $list >/dev/null
  "${sudo[@]}" apt-get update -qq
}

install_packages() {
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release &&
    [[ -z $(apt-cache pkgnames libmlir-22-dev) ]]; then
    add_security_updates
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_venv() {
  cmp -s $requirements $venv/requirements.txt && return 0

  echo "Installing with pip into $venv: $(grep '==' $requirements | xargs)"
  /usr/bin/python3 -m venv $venv
  $venv/bin/pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    -r $requirements
  ln -srf $venv/lib/python*/site-packages/nvidia/cu13/bin/ptxas $venv/bin/
  # Last, so that an interrupted installation is done again.
  cp $requirements $venv/requirements.txt
}

case ${1:-} in
build)
  install_packages "${packages[@]}"
  ;;
wheel)
  install_packages "${packages[@]}" ca-certificates python3-dev python3-pip
  ;;
test)
  install_packages "${packages[@]}" "${test_packages[@]}"
  install_venv
  ;;
lint)
  install_packages "${packages[@]}" "${test_packages[@]}" \
    clang-format-22 clang-tidy-22
  install_venv
  ;;
*)
  echo "usage: tools/setup.sh build|wheel|test|lint" >&2
  exit 2
  ;;
esac
