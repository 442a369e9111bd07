package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// populate has the kernel map a new slab in one call, at about half the cost of a fault for
// each 4 KiB. Where that fails, as before Linux 5.14, the faults do it.
func (s *slab) populate() {
	_ = unix.Madvise(unsafe.Slice(&s[0][0], unsafe.Sizeof(*s)), unix.MADV_POPULATE_WRITE)
}
