package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// recalled is how many of the latest lines the arrow keys reach.
const recalled = 1000

// HistoryFile returns where the history belongs, or nothing if the environment
// names no place.
func HistoryFile(getenv func(string) string) string {
	if state := getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "straum", "history")
	}
	// A container's user with no home of its own is given the root.
	if home := getenv("HOME"); filepath.IsAbs(home) && home != "/" {
		return filepath.Join(home, ".local", "state", "straum", "history")
	}
	return ""
}

// history is a file of lines that several shells may append to at once.
type history struct {
	// path is empty if there is no file, or it has failed.
	path string
	last string
}

// load returns the latest lines. A file that cannot be read has none.
func (h *history) load() []string {
	text, err := os.ReadFile(h.path)
	if err != nil {
		return nil
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-recalled):]
}

// add keeps a line, unless it is blank or repeats the last. It fails at most once.
func (h *history) add(line string) error {
	line = strings.TrimSpace(line)
	if h.path == "" || line == "" || line == h.last {
		return nil
	}
	h.last = line
	if err := appendPrivately(h.path, line+"\n"); err != nil {
		h.path = ""
		return fmt.Errorf("the history will not be kept: %w", err)
	}
	return nil
}

// appendPrivately keeps the file from other users, since asks hold their data.
func appendPrivately(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
