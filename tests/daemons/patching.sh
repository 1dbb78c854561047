#!/usr/bin/env bash
# shellcheck disable=SC2016 # the jobs expand their own variables
# Install trees and signed patches, for the tests of rollouts.
# shellcheck disable=SC2154 # lib.sh sets bin

# Makes the folder `vendor` here, with the key and a tree that trusts it.
make_vendor() {
  vendor=$PWD/vendor
  export GNUPGHOME=$vendor/gnupg
  install -d -m 700 "$GNUPGHOME"
  for name in vendor stranger; do
    gpg --batch --quiet --passphrase '' --quick-generate-key "$name@example.org" ed25519 sign never
  done
  gpg --export vendor@example.org >"$vendor/key"
  for component in common commands controller agent plugins; do
    cmake --install "$1" --prefix "$vendor/base" --component $component --strip >/dev/null
  done
  "$vendor/base/bin/patchinstall" --trust "$vendor/key" >/dev/null
}

# make_patch BUILD SETTINGS COMMAND...: the command changes a copy of the tree. `signer` and `requires` may be set.
make_patch() {
  cp -a "$vendor/base" "$vendor/new"
  (cd "$vendor/new" && "${@:3}")
  printf 'build = %s\nfixes = ["F%s"]\nabstract = "A test"\nsettings = [%s]\nrequires = [%s]\n' "$1" "$1" "$2" "${requires:-}" >"$vendor/fix.toml"
  "$bin/berth-build" patch --quiet --from "$vendor/base" --to "$vendor/new" --fix "$vendor/fix.toml" --sign "${signer:-vendor}@example.org" \
    -o "$vendor/$1" >/dev/null
  rm -r "$vendor/new"
}

# Makes programs differ, and work as before.
alter() { for file; do echo "$RANDOM" >>"$file"; done; }

# spoil FILE COMMAND: the program passes the check before a restart, and then does that.
spoil() { printf '#!/bin/sh\ncase "$*" in *--check*) exit 0 ;; esac\n%s\n' "$2" >"$1"; }

# Keeps submitting until end_stream, through any launcher that is given.
start_stream() {
  rm -f enough ran acknowledged waits
  (
    until [[ -e enough ]]; do
      local start=$EPOCHREALTIME
      "$@" sbatch --parsable -o /dev/null --wrap 'echo $SLURM_JOB_ID >>ran' >>acknowledged
      echo "$((${EPOCHREALTIME/./} - ${start/./}))" >>waits
      sleep "${BERTH_STREAM_PAUSE:-0.02}"
    done
  ) &
  stream=$!
  eventually test -s ran
}

# Every job that was acknowledged has run once, at its first attempt.
end_stream() {
  touch enough
  wait "$stream" || fail 'a submission failed'
  becomes '' squeue -h -n wrap
  is "$(sort -n acknowledged)" sort -n ran
  is "$(sort -nu acknowledged)" sort -n acknowledged
  is 'COMPLETED|0' sh -c 'sacct -nXDP --name wrap -o state,restarts | sort -u'
}
