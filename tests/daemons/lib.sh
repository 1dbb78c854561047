#!/usr/bin/env bash
# For the scripts that test a running cluster. BERTH_BIN is the folder of the programs.
set -euo pipefail
script=$(realpath "$0")
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
bin=${BERTH_BIN:-$here/../../build/bin}
export LC_ALL=C.UTF-8 BERTH_WAIT=30
# It is about noon, since sacct lists the jobs since midnight.
[[ ${TZ:-} == NOON* ]] || export TZ=NOON$(($(date --utc +%-H) - 12))

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

# is EXPECTED COMMAND...: it succeeds, and prints just that.
is() {
  local found
  found=$("${@:2}") || fail "${*:2}: status $?"
  [[ $found == "$1" ]] || fail "${*:2}: expected"$'\n'"$1"$'\n'"but found"$'\n'"$found"
}

# says STATUS PATTERN COMMAND...: it exits so, and its output or its errors match.
says() {
  local found status=0
  found=$("${@:3}" 2>&1) || status=$?
  [[ $status =~ ^$1$ && $found =~ $2 ]] || fail "${*:3}: expected status $1 and /$2/, but found status $status and"$'\n'"$found"
}

# eventually COMMAND...: it comes to succeed.
eventually() {
  local deadline=$((SECONDS + ${BERTH_TEST_WAIT:-90}))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || "$@" || fail "it never came true: $*"
    sleep 0.03
  done
}

prints() {
  local found
  found=$("${@:2}") && [[ $found == "$1" ]] && return
  echo "found: $found" >&2
  return 1
}

# becomes EXPECTED COMMAND...
becomes() { eventually prints "$@"; }

submit() { sbatch --parsable "$@"; }
queued() { squeue -h -j "$1" -o "$2"; }
record() { sacct -nXP -j "$1" -o "${2:-state}"; }
# Even after srun or salloc has returned, its job holds its nodes until they have reported.
all_have_ended() { becomes '' squeue -h; }
sorted() { "$@" | sort; }
# in_json EXPRESSION COMMAND...: Python's value of it, where `it` is what the command prints.
in_json() { "${@:2}" | python3 -c 'import json, sys; it = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1"; }
is_gone() { [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"; }

# A command for a job, which waits until the test makes that file.
gate() { echo "while [ ! -e $1 ]; do sleep 0.03; done"; }

# Runs this script again in a folder of its own, through LAUNCHER..., and then ends. A sanitizer's report is a failure.
again_through() {
  [[ -z ${BERTH_TEST_FOLDER:-} ]] || return 0
  BERTH_TEST_FOLDER=$(mktemp -d)
  export BERTH_TEST_FOLDER
  trap 'rm -rf "$BERTH_TEST_FOLDER"' EXIT
  chmod 755 "$BERTH_TEST_FOLDER"
  cd "$BERTH_TEST_FOLDER"
  local status=0
  "$@" "$script" </dev/null || status=$?
  if grep -rE --include='*.log' 'Sanitizer|runtime error' .; then
    status=1
  fi
  if [[ $status != 0 && $status != 77 ]]; then
    find . -name '*.log' -exec tail -v -n 15 {} +
  fi
  exit "$status"
}

# in_cluster OPTION...: under `berth up`, or under the Slurm cluster that BERTH_TEST_LAUNCHER makes.
in_cluster() {
  if [[ -n ${BERTH_TEST_LAUNCHER:-} ]]; then
    again_through "$BERTH_TEST_LAUNCHER" --accounting "$@" --
  else
    again_through "$bin/berth" up --dir cluster ${BERTH_TEST_DATABASE:+--set "DatabaseURL=$BERTH_TEST_DATABASE"} "$@" --
  fi
}
