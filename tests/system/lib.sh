#!/usr/bin/env bash
# For the system tests of the packages. BERTH_WORK may name a folder that keeps their compiler caches between runs.
# shellcheck disable=SC2034 # the scripts use them
. "$(dirname "${BASH_SOURCE[0]}")/../daemons/lib.sh"
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
system=$top/tests/system
export GIT_AUTHOR_NAME=Tester GIT_AUTHOR_EMAIL=tester@example.org GIT_COMMITTER_NAME=Tester GIT_COMMITTER_EMAIL=tester@example.org
# The system's folders, after those of GCC and CMake, which may be newer than its own.
toolchain_path=$(dirname "$(command -v g++)"):$(dirname "$(command -v cmake)"):/usr/sbin:/usr/bin

need_root() { [[ $EUID == 0 ]] || fail 'it needs root, for namespaces and roots of its own'; }
step() { echo "== $SECONDS s: $*"; }

# sharing_objects NAME: the variables with which builds anywhere in the scratch folder share the compiler cache NAME.
sharing_objects() {
  printf '%s\n' CMAKE_CXX_COMPILER_LAUNCHER=ccache "CCACHE_DIR=$work/$1" "CCACHE_BASEDIR=$scratch" CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=locale
}

# meet_build_requirements SOURCE_RPM DATABASE: enters a stand-in for the host's packages, which are Debian's.
meet_build_requirements() {
  rpm --query --requires --package "$1" | "$system/stand-in-rpm" "$scratch/host.rpm"
  rpm --install --justdb --nodeps --dbpath "$2" "$scratch/host.rpm" 2>/dev/null
}

# Makes a scratch folder, which goes with the script, and enters it.
enter_scratch() {
  scratch=$(mktemp -d)
  trap 'GNUPGHOME=$scratch/gnupg gpgconf --kill all; rm -rf "$scratch"' EXIT
  chmod 755 "$scratch"
  cd "$scratch"
  work=${BERTH_WORK:-$scratch/work}
}
