//go:build !linux

package pgwire

import "net"

// hungUp needs Linux's POLLRDHUP. Elsewhere a deserted ask runs to its end or its timeout.
func hungUp(net.Conn) bool { return false }
