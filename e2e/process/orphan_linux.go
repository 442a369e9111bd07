package process

import "syscall"

// mortal ends a child when this process dies, as it does when a test times out.
func mortal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
