#!/usr/bin/env bash
# A PostgreSQL server of the test's own, in the folder `postgres` of the one that it is made in.

postgres_tool() {
  local tool
  tool=$(printf '%s\n' /usr/lib/postgresql/*/bin/"$1" | sort -V | tail -n 1)
  [[ -x $tool ]] || tool=$1
  if [[ $EUID == 0 ]]; then
    setpriv --reuid 65534 --regid 65534 --clear-groups env -C "$postgres" "$tool" "${@:2}"
  else
    "$tool" "${@:2}"
  fi
}

# make_postgres [ADDRESS]: it listens on a socket in its folder, and on that address.
make_postgres() {
  postgres=$PWD/postgres
  mkdir "$postgres"
  [[ $EUID != 0 ]] || chown 65534 "$postgres"
  postgres_tool initdb --no-sync --auth=trust --username=berth --locale=C "$postgres/data" >/dev/null
  printf '%s\n' "listen_addresses = '${1:-}'" "unix_socket_directories = '$postgres'" >>"$postgres/data/postgresql.conf"
  echo 'host all all samenet trust' >>"$postgres/data/pg_hba.conf"
  start_postgres
}

start_postgres() { postgres_tool pg_ctl -D "$postgres/data" -l "$postgres/server.log" --silent --wait start; }
# As a crash would.
stop_postgres() { postgres_tool pg_ctl -D "$postgres/data" --silent --wait --mode=immediate stop; }
