# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Downloads stay outside the checkout.
cache=${RLRUN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rlrun}

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# build [TARGET...]: a release in build/.
build() {
  local jobs memory_gib
  # A file that includes LibTorch takes over 1 GiB to compile.
  memory_gib=$(awk '$1 == "MemAvailable:" {print int($2 / 1048576)}' /proc/meminfo)
  jobs=$(nproc)
  ((jobs <= memory_gib / 2)) || jobs=$((memory_gib < 4 ? 1 : memory_gib / 2))
  (cd "$root" && cmake --preset release --log-level=WARNING >/dev/null)
  cmake --build "$root/build" --parallel "$jobs" --target "${@:-all}"
}
