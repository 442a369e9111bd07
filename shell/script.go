package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// longestLine is the most that a server accepts in one ask.
const longestLine = 1 << 20

var errLongLine = errors.New("the line is longer than 1 MiB, the most that an ask may hold")

// runScript runs each line of in, and goes on past those that fail.
func (s *session) runScript(ctx context.Context, in io.Reader) error {
	lines := bufio.NewReaderSize(in, longestLine+len("\r\n"))
	var outcome error
	for number := 1; ctx.Err() == nil; number++ {
		line, err := readLine(lines)
		switch {
		case err == nil:
			err = s.execute(ctx, strings.TrimPrefix(line, "\ufeff"))
		case errors.Is(err, io.EOF):
			return outcome
		case !errors.Is(err, errLongLine):
			return fmt.Errorf("read the script: %w", err)
		}
		if errors.Is(err, errQuit) {
			return outcome
		}
		if err != nil {
			s.report(fmt.Sprintf("line %d: ", number), err)
			outcome = ErrLineFailed
		}
	}
	return context.Cause(ctx)
}

// readLine passes over a line that does not fit the reader's buffer.
func readLine(lines *bufio.Reader) (string, error) {
	line, more, err := lines.ReadLine()
	if !more {
		return string(line), err
	}
	for more {
		// A lasting error shows again at the next line.
		_, more, _ = lines.ReadLine()
	}
	return "", errLongLine
}
