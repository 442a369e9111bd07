package client

import (
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"
)

// bare matches the words that are JSON as they stand. A leading zero or an
// exponent more likely belongs to a code, such as 00501 or 7e21, than to a number.
var bare = regexp.MustCompile(`^(true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?)$`)

// Parameters reads the parameters of a command line: 7, -0.05, true and false
// are what they look like, exactly as written; '7' is the string inside the
// quotes; and all else is a string.
func Parameters(words []string) ([]json.RawMessage, error) {
	parameters := make([]json.RawMessage, len(words))
	for i, word := range words {
		parameter, err := readParameter(word)
		if err != nil {
			return nil, fmt.Errorf("parameter $%d: %w", i+1, err)
		}
		parameters[i] = parameter
	}
	return parameters, nil
}

func readParameter(word string) (json.RawMessage, error) {
	if !utf8.ValidString(word) {
		return nil, errNotUTF8
	}
	if bare.MatchString(word) {
		return json.RawMessage(word), nil
	}
	if last := len(word) - 1; last > 0 && word[0] == '\'' && word[last] == '\'' {
		word = word[1:last]
	}
	return json.Marshal(word)
}
