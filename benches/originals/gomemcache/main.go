// gomemcache KEYS SERVER...: see against_originals.py.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

func main() {
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	keys := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	var servers memcache.ServerList
	if err := servers.SetServers(os.Args[2:]...); err != nil {
		log.Fatal(err)
	}

	least := math.Inf(1)
	for range 5 {
		for round := range slices.Chunk(keys, 1000) {
			start := time.Now()
			for _, key := range round {
				servers.PickServer(key)
			}
			least = min(least, float64(time.Since(start).Nanoseconds())/1000)
		}
	}
	lines := []string{"gomemcache 4d751bb", fmt.Sprint(least)}
	for _, key := range keys {
		server, _ := servers.PickServer(key)
		lines = append(lines, server.String())
	}
	fmt.Println(strings.Join(lines, "\n"))
}
