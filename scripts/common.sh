# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Downloads stay outside the checkout.
cache=${RLRUN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rlrun}

# The preset of CMake's that `build` uses, if it is not the release.
preset=

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# sources PATTERN...: the project's own files. Those in tests/api are the API's contract, and stay
# as they were written.
sources() {
  git -C "$root" ls-files --cached --others --exclude-standard -- "$@" ':!tests/api'
}

# system_libraries_of PROGRAM...: those of Debian's that another host may lack. Its own C and C++
# libraries must be used, since users' programs are built against them.
system_libraries_of() {
  ldd "$@" | awk '$3 ~ /^\/(usr\/)?lib/ {print $3}' | grep -vE '/lib(c|m|dl|rt|pthread|util|stdc\+\+|gcc_s)\.so' | sort -u
}

# build [-DSETTING=VALUE]... [TARGET]...: a release in build/. RLRUN_CMAKE_FLAGS adds settings.
build() {
  local jobs memory_gib settings folder=$root/build${preset:+-$preset}
  read -ra settings <<<"${RLRUN_CMAKE_FLAGS:-}"
  while [[ ${1:-} == -D* ]]; do
    settings+=("$1")
    shift
  done
  # A file that includes LibTorch takes over 1 GiB to compile.
  memory_gib=$(awk '$1 == "MemAvailable:" {print int($2 / 1048576)}' /proc/meminfo)
  jobs=$(nproc)
  ((jobs <= memory_gib / 2)) || jobs=$((memory_gib < 4 ? 1 : memory_gib / 2))
  (cd "$root" && cmake --preset "${preset:-release}" --log-level=WARNING "${settings[@]}" >/dev/null)
  cmake --build "$folder" --parallel "$jobs" --target "${@:-all}"
}
