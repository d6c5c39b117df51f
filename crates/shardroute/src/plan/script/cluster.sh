#!/bin/sh
# Carries out a shardroute plan with redis-cli. It stops at the first fault, and running it again resumes.
# Settings: REDIS_CLI (such as "valkey-cli --tls"), REDISCLI_AUTH, REDISCLI_USER, and PATIENCE in seconds.
set -euf
export LC_ALL=C

fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
host() { set -- "${1%:*}"; set -- "${1#\[}"; printf %s "${1%\]}"; }
cli() { ${REDIS_CLI:-redis-cli} ${REDISCLI_USER:+--user "$REDISCLI_USER"} "$@"; }
on() { (at=$1; shift; cli -h "$(host "$at")" -p "${at##*:}" "$@"); }
says() { on "$2" "$3" "$4" | grep -q "$1"; }
id_of() { on "$1" CLUSTER MYID | grep -x '[0-9a-f]\{40\}' || fail "$1 does not answer as a cluster node"; }
quoted() { printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"; }

patiently() {
  tries=$((${PATIENCE:-600} * 5))
  until "$@" >/dev/null; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || fail "gave up waiting for: $*"
    sleep 0.2
  done
}

# Every server has to answer before anything changes.
check() {
  case $1 in
    -* | *[!]A-Za-z0-9._:%[-]*) fail "$1 is not a host and port" ;;
  esac
  id_of "$1" >/dev/null
  if says '^db[1-9]' "$1" INFO keyspace; then fail "$1 has keys outside database 0; use shardroute migrate"; fi
}

# Sends standard input's commands to server $1, and checks that each reply matches $2.
send() {
  commands=$(cat)
  [ -n "$commands" ] || return 0
  replies=$(printf '%s\n' "$commands" | on "$1" --no-raw)
  [ "$(printf '%s\n' "$replies" | grep -cE "^($2)")" -eq "$(printf '%s\n' "$commands" | wc -l)" ] ||
    fail "$1: $(printf '%s\n' "$replies" | grep -vE "^($2)" | head -n 1)"
}

# join NEW MEMBER: redis-cli refuses a server that holds data or belongs to another cluster.
join() {
  new_id=$(id_of "$1")
  if ! says "^$new_id" "$2" CLUSTER NODES; then
    patiently cli --cluster check "$2"
    cli --cluster add-node "$1" "$2" >&2
  fi
  patiently says "^$new_id" "$2" CLUSTER NODES
  patiently says cluster_state:ok "$1" CLUSTER INFO
}

# replicate REPLICA MASTER
replicate() {
  join "$1" "$2"
  master_id=$(id_of "$2")
  patiently says "^$master_id" "$1" CLUSTER NODES
  says "myself,slave[^ ]* $master_id" "$1" CLUSTER NODES || echo "CLUSTER REPLICATE $master_id" | send "$1" OK
  patiently says master_link_status:up "$1" INFO replication
}

# A failover that the other masters do not yet agree to lapses after 5 seconds, and is asked for again.
promoted() {
  on "$1" CLUSTER FAILOVER
  for _ in $(seq 30); do
    if says role:master "$1" INFO replication; then return; fi
    sleep 0.2
  done
  false
}

# replace OLD NEW: no slot is migrated. OLD is left as a replica of NEW.
replace() {
  if says "myself,slave[^ ]* $(id_of "$2")" "$1" CLUSTER NODES; then return; fi
  replicate "$2" "$1"
  (PATIENCE=2; patiently promoted "$2")
  patiently says role:slave "$1" INFO replication
}

# Prints those of the slots $2 that server $1 does not own.
lacking() {
  on "$1" CLUSTER NODES | awk -v slots="$(printf %s "$2" | tr '\n' ' ')" '
    $3 ~ /myself/ { for (i = 9; i <= NF; i++) if ($i !~ /^\[/) {
      n = split($i, ends, "-"); for (slot = ends[1] + 0; slot <= ends[n] + 0; slot++) owned[slot] = 1 } }
    END { n = split(slots, asked, " "); for (i = 1; i <= n; i++) if (!(asked[i] in owned)) print asked[i] }'
}

each() { for slot in $1; do echo "CLUSTER $2 $slot $3"; done; }

# Migrates the keys of the slots $open, until the source says of each that it is empty.
empty_slots() {
  migrate="MIGRATE $(host "$to") ${to##*:} \"\" 0 600000 REPLACE"
  if [ -n "${REDISCLI_AUTH:-}" ]; then
    migrate="$migrate AUTH2 $(quoted "${REDISCLI_USER:-default}") $(quoted "$REDISCLI_AUTH")"
  fi
  while :; do
    listed=$(each "$open" GETKEYSINSLOT 100 | on "$from" --no-raw)
    [ "$(printf '%s\n' "$listed" | grep -c '^(empty')" -ne "$(echo "$open" | wc -l)" ] || return 0
    printf '%s\n' "$listed" | grep -q '^ *1) ' || fail "$from: $listed"
    # redis-cli reads keys back in the quoted form in which it prints them, whatever bytes they hold.
    printf '%s\n' "$listed" | MIGRATE=$migrate awk '
      /^ *1[)] / { printf "%s%s KEYS", (begun++ ? "\n" : ""), ENVIRON["MIGRATE"] }
      sub(/^ *[0-9]+[)] /, "") { printf " %s", $0 }' | send "$from" 'OK|NOKEY'
  done
}

# move FIRST LAST FROM TO, 50 slots at a time.
move() {
  first=$1 from=$3 to=$4
  from_id=$(id_of "$from")
  to_id=$(id_of "$to")
  patiently says "^$to_id" "$from" CLUSTER NODES
  patiently says "^$from_id" "$to" CLUSTER NODES
  while [ "$first" -le "$2" ]; do
    window=$(seq "$first" $((first + 49 < $2 ? first + 49 : $2)))
    open=$(lacking "$to" "$window")
    if [ -n "$open" ]; then
      [ -z "$(lacking "$from" "$open")" ] || fail "the plan is stale: of slots $1-$2, some are on neither $from nor $to"
      each "$open" SETSLOT "IMPORTING $from_id" | send "$to" OK
      each "$open" SETSLOT "MIGRATING $to_id" | send "$from" OK
      empty_slots
    fi
    each "$window" SETSLOT "NODE $to_id" | send "$to" OK
    # A master that has lost its last slot may be a replica by now.
    each "$window" SETSLOT "NODE $to_id" | send "$from" 'OK|.*SETSLOT only with masters'
    first=$((first + 50))
  done
  echo "slots $1-$2 are on $to"
}
