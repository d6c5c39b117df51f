"""Topologies read from URLs: addresses, credentials, TLS and time limits."""

import contextlib
import json
import os
import socket
import threading
import time

import pytest
from clusters import Cluster
from processes import wait_for

PASSWORD = "hunter2/@:#% é"


def masters(cli, *arguments, **options):
    return json.loads(cli("show", "--json", *arguments, **options).stdout)["nodes"]


def refusal(cli, *arguments, **options):
    done = cli("show", *arguments, status=2, **options)
    assert "hunter2" not in done.stdout + done.stderr
    return done.stderr


def lone_node(servers, *options, **access):
    [node] = servers.redis(1, "--cluster-enabled", "yes", *options, **access)
    node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    return node


def test_a_url_routes_as_the_cluster_does_over_tls(servers, cli, flavour):
    cluster = Cluster(servers, flavour, password=PASSWORD, tls=True, node_timeout=5000)
    routed = cli("route", cluster.url, *cluster.options, *range(100)).stdout
    nodes = {node.addr: node for node in cluster.masters}
    for key, addr in map(str.split, routed.splitlines()[::10]):
        assert nodes[addr].call("SET", key, 1) == "OK"
    checked = cli("check", cluster.url, *cluster.options, "--json", "--skip", "no_replica").stdout
    assert json.loads(checked)["views"] == 3
    assert "hunter2" not in checked + cli("show", cluster.url, *cluster.options, "--json").stdout


def test_addresses_are_those_that_clients_get_and_empty_masters_stay(servers, cli, flavour):
    cluster = Cluster(servers, flavour, 1, options=["--cluster-announce-hostname", "localhost"], node_timeout=5000)
    first, empty = cluster.masters[0], cluster.add()
    wait_for(lambda: "localhost" in cluster.view(first)[empty.id][1], "the hostname to spread")
    for preferred, asked, host in [
        ("ip", "localhost", "127.0.0.1"),
        ("hostname", "127.0.0.1", "localhost"),
        ("unknown-endpoint", "localhost", "localhost"),
    ]:
        first.call("CONFIG", "SET", "cluster-preferred-endpoint-type", preferred)
        found = {node["addr"]: node["slots"] for node in masters(cli, f"redis://{asked}:{first.port}")}
        assert found == {f"{host}:{first.port}": [[0, 16383]], f"{host}:{empty.port}": []}


def test_credentials_come_from_the_url_or_the_environment(servers, cli, flavour):
    node = lone_node(servers, flavour=flavour, password=PASSWORD)
    node.call("ACL", "SETUSER", "app", "on", ">hunter2app", "+cluster|slots")
    bare = f"redis://{node.addr}"
    for password, arguments in [
        ("wrong", [node.url]),
        (PASSWORD, [bare]),
        ("", [node.url.replace("//:", "//")]),
        ("", [f"redis://app:hunter2app@{node.addr}"]),
        ("hunter2app", [f"redis://app@{node.addr}"]),
        ("hunter2app", [bare, "--user", "app"]),
    ]:
        assert masters(cli, *arguments, env={**os.environ, "REDISCLI_AUTH": password})[0]["addr"] == node.addr
    assert "authentication is required" in refusal(cli, bare)
    assert "authentication failed" in refusal(cli, f"redis://:hunter2wrong@{node.addr}")


def test_a_hint_and_a_sample_take_the_url_of_a_user_who_may_not_list_nodes(servers, cli):
    node = lone_node(servers, password=PASSWORD)
    node.call("ACL", "SETUSER", "app", "on", ">hunter2app", "~*", "+@all", "-cluster|nodes")
    wait_for(lambda: "cluster_state:ok" in node.call("CLUSTER", "INFO"), "the node to come up")
    node.call("SET", "key", 1)
    url = f"redis://app:hunter2app@{node.addr}"
    assert json.loads(cli("analyze", url, "--load", url, "--json").stdout)["keys"] == 1
    found = cli("identify", url, "--observed", "-", "--json", input=f"key\t{node.addr}\n").stdout
    assert json.loads(found)["matches"]
    assert "hunter2" not in found + cli("identify", url, url, "--observed", "-", input="", status=2).stderr


def test_a_server_that_quotes_the_password_is_not_repeated(servers, cli):
    [node] = servers.redis(1, "--rename-command", "AUTH", "")
    assert "AUTH was refused" in refusal(cli, f"redis://:hunter2{'x' * 200}@{node.addr}")


def test_a_standalone_server_is_named_as_one(servers, cli, flavour):
    [node] = servers.redis(1, flavour=flavour)
    assert "got a standalone server" in refusal(cli, node.url)


def test_certificates_are_verified(servers, cli):
    tls, other = servers.certificates(), servers.certificates()
    node = lone_node(servers, tls=tls, password=PASSWORD)
    client = ["--cert", tls.cert, "--key", tls.key]
    assert "UnknownIssuer" in refusal(cli, node.url, *client)
    assert "invalid peer certificate" in refusal(cli, node.url, *client, "--cacert", other.ca)
    assert "not valid for name" in refusal(cli, node.url, *tls.options, "--sni", "other.example")
    assert node.addr in refusal(cli, node.url, "--cacert", tls.ca)
    assert "PEM" in refusal(cli, node.url, "--cacert", tls.key)
    assert node.addr in refusal(cli, node.url.replace("rediss", "redis"))
    assert masters(cli, node.url, *client, env={**os.environ, "SSL_CERT_FILE": str(tls.ca)})


@pytest.mark.parametrize(
    ("scheme", "opening"), [("redis", b""), ("rediss", b""), ("redis", b"$999999\r\n"), ("rediss", b"\x16\3\3\x3f\0")]
)
def test_a_server_that_is_silent_or_drips_is_given_up_on(cli, scheme, opening):
    def serve(listener):
        with contextlib.suppress(OSError), listener.accept()[0] as peer:
            peer.sendall(opening)
            while opening or peer.recv(4096):
                peer.sendall(b"x" if opening else b"")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        url = f"{scheme}://:hunter2@127.0.0.1:{listener.getsockname()[1]}"
        assert "timed out after 0.3 s" in refusal(cli, url, "--timeout", 0.3)
