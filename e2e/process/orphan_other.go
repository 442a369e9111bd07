//go:build !linux

package process

import "syscall"

func mortal() *syscall.SysProcAttr { return nil }
