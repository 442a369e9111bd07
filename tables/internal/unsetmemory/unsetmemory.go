// Package unsetmemory takes MAX_MEMORY out of the environment before
// go-mysql-server reads it, which it does while initialising, with a panic for a
// value such as "1G".
//
// Go initialises the first package by import path whose imports are ready. This
// one needs only syscall and sorts before time, without which neither os nor
// go-mysql-server is ready. So it must import nothing else.
package unsetmemory

import "syscall"

func init() {
	_ = syscall.Unsetenv("MAX_MEMORY") // never fails on Unix
}
