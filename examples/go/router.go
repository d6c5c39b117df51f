package main

// #cgo pkg-config: shardroute
// #include <shardroute.h>
import "C"

import (
	"errors"
	"unsafe"
)

// Router says where keys go. Any number of goroutines may share one.
type Router struct {
	handle   *C.shardroute_router
	addrs    []string
	Warnings []string
}

// Parse builds a router from a topology in any format that shardroute reads.
func Parse(topology string) (*Router, error) {
	var handle *C.shardroute_router
	var failure *C.shardroute_error
	if C.shardroute_router_parse(start(topology), C.size_t(len(topology)), nil, &handle, &failure) != C.SHARDROUTE_OK {
		defer C.shardroute_error_free(failure)
		return nil, errors.New(C.GoString(C.shardroute_error_message(failure)))
	}
	router := &Router{handle: handle}
	for index := range C.shardroute_router_node_count(handle) {
		router.addrs = append(router.addrs, C.GoString(C.shardroute_router_node_addr(handle, index)))
	}
	for position := range C.shardroute_router_warning_count(handle) {
		router.Warnings = append(router.Warnings, C.GoString(C.shardroute_router_warning(handle, position)))
	}
	return router, nil
}

// Route gives the address of a key's owner, if it has one.
func (router *Router) Route(key string) (addr string, owned bool) {
	index := C.shardroute_router_route(router.handle, start(key), C.size_t(len(key)))
	if index == C.SHARDROUTE_NO_OWNER {
		return "", false
	}
	return router.addrs[index], true
}

// Close frees the router. No goroutine may still be using it.
func (router *Router) Close() {
	C.shardroute_router_free(router.handle)
	router.handle = nil
}

// The library only borrows its arguments, so a string needs no copy.
func start(text string) *C.uint8_t {
	return (*C.uint8_t)(unsafe.StringData(text))
}
