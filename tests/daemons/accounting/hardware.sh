#!/usr/bin/env bash
# Counter files as the kernel lays them out, in the folder `hardware/NODE`. No real device is involved.
# shellcheck disable=SC2034 # the scripts use them
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

all_gatherers=(--set AcctGatherEnergyType=acct_gather_energy/rapl --set AcctGatherInfinibandType=acct_gather_infiniband/ofed
  --set AcctGatherFilesystemType=acct_gather_filesystem/lustre)

# put FILE TEXT: no reader sees half of it.
put() {
  mkdir -p "${1%/*}"
  echo "$2" >"$1~"
  mv "$1~" "$1"
}

# zone NODE ZONE NAME JOULES: it wraps at 1000.
zone() {
  local folder=hardware/$1/sys/class/powercap/$2
  put "$folder/name" "$3"
  put "$folder/max_energy_range_uj" 1000000000
  put "$folder/energy_uj" $(($4 * 1000000))
}
energy() { zone "$1" intel-rapl:0 package-0 "$2"; }

# traffic NODE MB_IN MB_OUT
traffic() {
  local folder=hardware/$1/sys/class/infiniband/mlx5_0/ports/1/counters
  put "$folder/port_rcv_data" $(($2 << 18))
  put "$folder/port_xmit_data" $(($3 << 18))
  put "$folder/port_xmit_packets" "$3"
  put "$folder/port_rcv_packets" "$2"
}

# lustre NODE [MB_READ MB_WRITTEN]
lustre() {
  local text='snapshot_time             1716295737.291444030 secs.nsecs'
  [[ $# == 1 ]] || text+="
read_bytes                $2 samples [bytes] 1048576 1048576 $(($2 << 20))
write_bytes               $3 samples [bytes] 1048576 1048576 $(($3 << 20)) 99999
read                      7 samples [usecs] 1 2 3 4"
  put "hardware/$1/sys/kernel/debug/lustre/llite/scratch-ffff01/stats" "$text"
}

# with_hardware OPTION...: runs the script under `berth up`, whose nodes have that folder, and the folder `profiles`.
with_hardware() {
  again_through env
  [[ -z ${BERTH_DIR:-} ]] || return 0
  for node in node1 node2; do
    energy $node 900
    traffic $node 5000 6000
    lustre $node
  done
  "$bin/berth" up --dir cluster --set "CounterRoot=$PWD/hardware/%n" --set AcctGatherProfileType=acct_gather_profile/hdf5 \
    --set "ProfileHDF5Dir=$PWD/profiles" "$@" -- "$script"
  exit
}

# holding NAME OPTION...: sets `job` to a job that runs until finish NAME.
holding() {
  job=$(submit "${@:2}" --wrap "touch $1.up; $(gate "$1.end")")
  eventually test -e "$1.up"
}
finish() {
  touch "$1.end"
  becomes COMPLETED record "$2"
}
