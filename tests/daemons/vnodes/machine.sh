#!/usr/bin/env bash
# A machine behind a stand-in for apbasil, and login hosts that have a berth.conf each.
# shellcheck source=tests/daemons/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# make_machine NODE_LINE...
make_machine() {
  mkdir -p machine/reservations
  cp "$here/vnodes/apbasil" machine
  set_nodes "$@"
}

set_nodes() { printf '%s\n' "$@" >machine/next && mv machine/next machine/nodes; }
reservations() { ls machine/reservations; }
vnodes() { sinfo -hN -o %N | xargs; }

login() { "$bin/berth-agent" --private -f "$PWD/$1.conf" --dir "$PWD/$1" --log "$PWD/$1.log" "${@:2}"; }

# start_login NAME SETTING...
start_login() {
  printf '%s\n' AllowSystemUsers=YES "AlpsClient=$PWD/machine/apbasil" InventoryInterval=1 "${@:2}" >"$1.conf"
  [[ -d $1 ]] || berth invite "$1" | login "$1" --name "$1" enrol >/dev/null
  login "$1" 2>>"$1.errors" &
}

# stop_login NAME [SIGNAL]
stop_login() {
  local agent
  agent=$(<"$1/agent.pid")
  kill "-${2:-TERM}" "$agent"
  eventually is_gone "$agent"
}

# attribute NODE NAME
attribute() { pbsnodes "$1" | sed -n "s/^ *$2 = //p"; }
