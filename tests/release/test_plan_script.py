"""The commands that `shardroute plan --script` prints, run on a real cluster with keys in it."""

import binascii
import json
import os
import subprocess

from clusters import Cluster

PASSWORD = 'it\'s "a" \\ $ecret'


def test_a_script_adds_a_master_replaces_one_and_drains_one(servers, flavour, cli, rng, tmp_path):
    cluster = Cluster(servers, flavour, password=PASSWORD, node_timeout=4000, options=["--masterauth", PASSWORD])
    first, second, third = cluster.masters
    newcomer, replica, heir = cluster.start(3)
    saved = tmp_path / "nodes.txt"
    settings = {"REDIS_CLI": str(flavour.program("cli")), "REDISCLI_AUTH": PASSWORD, "PATIENCE": "30"}

    def plan(*edits):
        saved.write_text(first.call("CLUSTER", "NODES"))
        return json.loads(cli("plan", saved, *edits, "--json").stdout), cli("plan", saved, *edits, "--script").stdout

    def carry_out(planned, script, masters):
        for _ in ("run", "resume"):
            subprocess.run(["sh", "-c", script], env=os.environ | settings, timeout=120, check=True)
        slots = {node["addr"]: node["slots"] for node in planned["after"]["nodes"]}
        for master in masters:
            ranges = [item.split("-") for item in cluster.view(master)[master.id][8:]]
            assert [[int(ends[0]), int(ends[-1])] for ends in ranges] == slots[master.addr]
        assert sum(master.call("DBSIZE") for master in masters) == len(keys)
        reader = cluster.client()
        assert [key for key in keys if reader.get(key) != key] == []

    new = f"{newcomer.addr},weight=0.03,replica={replica.addr}"
    growth, script = plan("--add", new, "--replace", f"{second.addr}={heir.addr}")
    moving = {slot for move in growth["batches"][0]["moves"] for slot in range(move["first"], move["last"] + 1)}
    tags = [tag for tag in (b"%d" % n for n in range(5000)) if binascii.crc_hqx(tag, 0) % 16384 in moving]
    keys = {b"{%s}" % tag + rng.randbytes(8) for tag in tags + tags[:2] * 250}
    keys.add(b'1) "a" \\\n(empty array){%s}' % tags[0])
    client = cluster.client()
    for key in keys:
        client.set(key, key)

    carry_out(growth, script, [first, heir, third, newcomer])
    assert newcomer.call("DBSIZE") == len(keys)
    assert cluster.view(replica)[replica.id][3] == newcomer.id
    carry_out(*plan("--remove", newcomer.addr), [first, heir, third])
