#!/bin/sh
# Carries out a shardroute plan with codis-admin. The dashboard queues the moves, and makes them in the background.
set -euf

admin() { codis-admin --dashboard="${CODIS_DASHBOARD:?set it to the address of the dashboard}" "$@"; }
synced() { until redis-cli -h "${1%:*}" -p "${1##*:}" INFO replication | grep -q master_link_status:up; do sleep 1; done; }
