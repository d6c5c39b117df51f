package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Up to 40 bytes of any value, with enough braces to make every kind of hash tag.
func randomKey() string {
	key := make([]byte, rand.IntN(41))
	for i := range key {
		key[i] = byte(rand.Uint32())
		if rand.IntN(8) == 0 {
			key[i] = "{}"[rand.IntN(2)]
		}
	}
	return string(key)
}

// A ring that can reach nothing: its addresses are only labels.
func offlineRing(t *testing.T, addrs map[string]string) *redis.Ring {
	ring := redis.NewRing(&redis.RingOptions{
		Addrs:       addrs,
		HeartbeatFn: func(context.Context, *redis.Client) bool { return true },
		Dialer: func(_ context.Context, _, addr string) (net.Conn, error) {
			t.Errorf("the ring tried to dial %s", addr)
			return nil, errors.New("no connections in this test")
		},
	})
	t.Cleanup(func() { ring.Close() })
	return ring
}

func TestKeysGoWhereTheRingSendsThem(t *testing.T) {
	for _, size := range []int{1, 2, 7, 40} {
		addrs, nodes := map[string]string{}, []string{}
		for i := range size {
			name, addr := fmt.Sprintf("shard-%x", rand.Uint64()), fmt.Sprintf("redis%d.invalid:6379", i)
			addrs[name] = addr
			nodes = append(nodes, fmt.Sprintf(`{"addr": %q, "name": %q}`, addr, name))
		}
		topology := `{"scheme": "go-redis", "nodes": [` + strings.Join(nodes, ", ") + `]}`
		router, err := Parse(topology)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(router.Close)
		ring := offlineRing(t, addrs)
		for range 20_000 {
			key := randomKey()
			shard, err := ring.GetShardClientForKey(key)
			if err != nil {
				t.Fatalf("%q: %v", key, err)
			}
			if addr, _ := router.Route(key); addr != shard.Options().Addr {
				t.Fatalf("%q: got %s, expected %s, with %s", key, addr, shard.Options().Addr, topology)
			}
		}
	}
}

func TestABadTopologyGivesItsReason(t *testing.T) {
	if _, err := Parse(`{"scheme": "go-redis", "nodes": []}`); err == nil || !strings.Contains(err.Error(), "nodes") {
		t.Fatalf("got %v", err)
	}
}
