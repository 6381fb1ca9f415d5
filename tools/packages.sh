# shellcheck shell=bash
# The Debian packages that the project needs, and a function that installs the missing ones. Other scripts source this.
# shellcheck disable=SC2034

BUILD_PACKAGES=(
  ninja-build ccache python3 make nasm dpkg-dev
  clang-22 lld-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev libclang-rt-22-dev llvm-22 libgcc-12-dev
  libfmt-dev libcli11-dev libfast-float-dev libicu-dev libpcre2-dev libxxhash-dev libdeflate-dev libzstd-dev zlib1g-dev
  libboost-json1.81-dev libexpat1-dev libpugixml-dev libavro-dev libjansson-dev libsnappy-dev liblzma-dev
  liblz4-dev libbrotli-dev libsqlite3-dev
  libcurl4-openssl-dev libssl-dev unixodbc-dev
  doctest-dev mono-mcs
)
REMOTE_TEST_PACKAGES=(postgresql odbc-postgresql openssl)
LINT_PACKAGES=(git clang-format-22 clang-tidy-22 flake8 mypy shellcheck)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE FLAGS]: installs what the build needs, and prepares a build folder if it is new.
configure() {
  install_packages "${BUILD_PACKAGES[@]}"
  [[ -f $1/build.ninja ]] || cmake -S . -G Ninja -B "$@"
}
