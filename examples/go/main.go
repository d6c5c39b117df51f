// Prints the node that owns each key, through cgo.
//
//	go run . ../nutcracker.yml user:1000
package main

import (
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: route TOPOLOGY KEY...")
	}
	topology, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	router, err := Parse(string(topology))
	if err != nil {
		log.Fatalf("%s: %v", os.Args[1], err)
	}
	defer router.Close()
	for _, warning := range router.Warnings {
		log.Print("warning: ", warning)
	}
	for _, key := range os.Args[2:] {
		addr, owned := router.Route(key)
		if !owned {
			addr = "-"
		}
		fmt.Printf("%s\t%s\n", key, addr)
	}
}
