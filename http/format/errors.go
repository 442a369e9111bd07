package format

import "straum/http/api"

// Errors returns the body of a failure: api.Errors for JSON, and else a line for
// each message.
func Errors(messages []string, f api.Format) []byte {
	if f == api.JSON {
		return append(appendJSONStrings([]byte(`{"errors": `), messages), "}\n"...)
	}
	var text []byte
	for _, message := range messages {
		text = append(api.AppendPrintable(text, message), '\n')
	}
	return text
}
