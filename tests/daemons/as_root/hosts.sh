#!/usr/bin/env bash
# A real cluster, as an admin would set it up: the controller as its own user, and each host in a network namespace.
# All of it is in namespaces of this test's own, with users that exist only there.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

[[ $EUID == 0 ]] || skip 'it needs root'
unshare --mount --net --pid --fork true 2>/dev/null || skip 'it needs namespaces'
again_through unshare --mount --net --pid --fork --mount-proc --kill-child

mkdir bin etc work
mount --bind "$bin" bin
# shellcheck disable=SC2034 # some tests install from it
build=$bin/..
bin=$PWD/bin
mount -t tmpfs none /run
chmod 1777 work
printf '%s\n' root:x:0:0::/root:/bin/sh berth:x:900:900::/:/bin/sh ann:x:2001:2001::/:/bin/sh bob:x:2002:2002::/:/bin/sh \
  olga:x:2003:2003::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >etc/passwd
printf '%s\n' root:x:0: berth:x:900: ann:x:2001: bob:x:2002: olga:x:2003: physics:x:3000:ann staff:x:3001:olga >etc/group
mount --bind etc/passwd /etc/passwd
mount --bind etc/group /etc/group
mkdir commands
for command in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sstat berth; do
  ln -s "$bin/berth" "commands/$command"
done
top=$PWD
export PATH=$top/commands:$PATH BERTH_DIR=$top/controller
install -d -o berth controller
ip link set lo up
ip link add hub type bridge
ip address add 10.9.0.100/24 dev hub
ip link set hub up
echo 'ControllerHost=10.9.0.100' >etc/controller.conf
touch etc/berth.conf
cd work

as() { setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"; }
on() { BERTH_DIR=$top/$1 ip netns exec "$1" "${@:2}"; }

# daemon_of HOST NAME: from the host's own install tree, if the test has made one.
daemon_of() { if [[ -e $top/trees/$1 ]]; then echo "$top/trees/$1/sbin/$2"; else echo "$bin/$2"; fi; }

# Its arguments are lines of berth.conf.
start_controller() {
  printf '%s\n' "$@" >>"$top/etc/controller.conf"
  as berth "$(daemon_of controller berth-controller)" -f "$top/etc/controller.conf" --dir "$top/controller" 2>>"$top/stderr.log" &
  eventually test -e "$top/controller/controller.sock"
}

enrol() { berth invite "$1" | on "$1" berth enrol --dir "$top/$1" --name "$1" >/dev/null; }
start_agent() {
  local config=(-f "$top/etc/berth.conf")
  [[ ! -e $top/trees/$1 ]] || config=()
  on "$1" "$(daemon_of "$1" berth-agent)" "${config[@]}" --dir "$top/$1" 2>>"$top/stderr.log" &
}

# add_network NAME NUMBER
add_network() {
  ip netns add "$1"
  ip link add "to-$1" type veth peer name eth0 netns "$1"
  ip link set "to-$1" master hub up
  ip -n "$1" address add "10.9.0.$2/24" dev eth0
  ip -n "$1" link set eth0 up
  ip -n "$1" link set lo up
}

add_host() {
  add_network "$@"
  enrol "$1"
  start_agent "$1"
  eventually test -e "$top/$1/agent.sock"
}
