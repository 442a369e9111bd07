package main

import (
	"fmt"
	"strconv"
	"time"
)

// seconds is a flag's length of time: a number of seconds, or a time with its
// unit. It is never negative.
type seconds time.Duration

func (s *seconds) UnmarshalText(text []byte) error {
	written := string(text)
	if _, err := strconv.ParseFloat(written, 64); err == nil {
		written += "s"
	}
	length, err := time.ParseDuration(written)
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not a length of time; give seconds, or a time such as 500ms, 30s or 5m", text)
	}
	*s = seconds(length)
	return nil
}
