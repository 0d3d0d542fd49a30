// Loses some C strings, keeps others in Go's heap, and ends as its argument says.
package main

/*
#include <stdlib.h>
extern void grow(void);
static void *after_callback(void) { grow(); return malloc(3000); }
*/
import "C"

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

var kept []unsafe.Pointer
var ballast []byte

//go:noinline
func lose() { C.malloc(100000) }

//go:noinline
func keep() { kept = append(kept, C.malloc(200000)) }

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

// It makes the goroutine's stack move while C waits.
//
//export grow
func grow() { recurse(10000) }

//go:noinline
func callBack(done chan unsafe.Pointer) { done <- C.after_callback() }

// It forbids waiting for a child, by system calls that do not go through the C library.
func confine() {
	const load, ifEqual, answer, kill, allow = 0x20, 0x15, 6, 0x80000000, 0x7fff0000
	const noNewPrivileges, filterMode = 38, 2
	steps := []syscall.SockFilter{{Code: load}, {Code: ifEqual, Jf: 1, K: syscall.SYS_WAIT4},
		{Code: answer, K: kill}, {Code: answer, K: allow}}
	filter := syscall.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	runtime.LockOSThread()
	syscall.RawSyscall(syscall.SYS_PRCTL, noNewPrivileges, 1, 0)
	syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, filterMode, uintptr(unsafe.Pointer(&filter)))
}

func main() {
	for i := 0; i < 50; i++ {
		lose()
		keep()
	}
	done := make(chan unsafe.Pointer)
	go callBack(done)
	kept = append(kept, <-done)
	ballast = make([]byte, 16<<20)
	for i := range ballast {
		ballast[i] = 1
	}
	switch os.Args[1] {
	case "exit":
		os.Exit(2)
	case "confine":
		confine()
	case "panic":
		panic("as asked")
	case "kill":
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	runtime.KeepAlive(kept)
}
