package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// populate has the kernel map a new slab in one call, at about half the cost of a fault for
// each 4 KiB. Where that fails, as before Linux 5.14, the faults do it. The call is raw because it
// blocks no more than they would, and the scheduler would else hand the goroutine's core away.
func (s *slab) populate() {
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, uintptr(unsafe.Pointer(s)), unsafe.Sizeof(*s), unix.MADV_POPULATE_WRITE)
}
