#!/usr/bin/env bash
# Installs those of the named groups' Debian packages that are missing: build, test, lint, bench.
set -euo pipefail

declare -A groups=(
  [build]="ca-certificates cmake g++ ninja-build pkg-config python3-venv
    libarchive-dev libboost-dev libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libeigen3-dev libexpat1-dev
    libfmt-dev liblbfgs-dev libpcre2-dev libsimdjson-dev libsqlite3-dev libsqlitecpp-dev libssl-dev
    libtomlplusplus-dev libutf8proc-dev libxlsxwriter-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev"
  [test]="libgmock-dev libgtest-dev librapidcheck-dev libboost-context-dev"
  [lint]="clang-format-22 clang-tidy-22 libdnnl-dev libomp-22-dev"
  [bench]="libdnnl-dev"
)

wanted=()
for group in "$@"; do wanted+=(${groups[$group]}); done

if ! command -v apt-get > /dev/null; then
  echo "This is not Debian, so install your system's equivalents of these yourself: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null | head -n 1)" = installed ] || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing ${missing[*]}" >&2
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
