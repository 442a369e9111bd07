// Package oracle decides whether an answer equals what PostgreSQL computes,
// allowing only the differences that Straum documents.
package oracle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Answer is the JSON that /ask gives, with its columns in order and its numbers exact.
type Answer struct {
	AsOf    time.Time
	Columns []string // none if there is no row
	Rows    [][]json.RawMessage
	Notices []string
}

// ParseAnswer reads the body of an answer.
func ParseAnswer(body []byte) (*Answer, error) {
	var parsed struct {
		AsOf    time.Time         `json:"as_of"`
		Rows    []json.RawMessage `json:"rows"`
		Notices []string          `json:"notices"`
	}
	if err := json.Unmarshal(body, &parsed); err != nil || parsed.Rows == nil {
		return nil, fmt.Errorf("not an answer: %.500s", body)
	}
	answer := &Answer{AsOf: parsed.AsOf, Notices: parsed.Notices}
	for _, object := range parsed.Rows {
		if err := answer.addRow(object); err != nil {
			return nil, fmt.Errorf("row %s: %w", object, err)
		}
	}
	return answer, nil
}

func (a *Answer) addRow(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	var row []json.RawMessage
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		if len(a.Rows) == 0 {
			a.Columns = append(a.Columns, fmt.Sprint(name))
		} else if len(row) >= len(a.Columns) || name != a.Columns[len(row)] {
			return fmt.Errorf("its columns are not the first row's, %q", a.Columns)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		row = append(row, value)
	}
	a.Rows = append(a.Rows, row)
	return nil
}

// String gives a line for each row, with its values as in the JSON.
func (a *Answer) String() string {
	var text strings.Builder
	for _, row := range a.Rows {
		text.WriteString(joinRow(row) + "\n")
	}
	return text.String()
}

func joinRow(row []json.RawMessage) string {
	values := make([]string, len(row))
	for i, value := range row {
		values[i] = string(value)
	}
	return strings.Join(values, " | ")
}
