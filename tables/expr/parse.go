package expr

import (
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"straum/tables/expr/calendar"
	"straum/tables/expr/jsontext"
	"straum/tables/problem"
)

// spaces may stand around a value.
const spaces = " \t\n\r\v\f"

// Parse reads text as PostgreSQL's input function for t does. A nil zone is UTC.
// The Value may share memory with text.
func (t Type) Parse(text string, zone *time.Location) (Value, error) {
	if t.Array {
		return t.element().parseArray(text, zone)
	}
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int2, Int4, Int8:
		return parseInteger(text, t.Kind)
	case Numeric:
		v, err := parseNumeric(text)
		if err != nil {
			return Value{}, err
		}
		return t.fitNumeric(v)
	case Float4, Float8:
		return parseFloat(text, t.Kind)
	case Varchar, Char:
		if t.Precision > 0 && utf8.RuneCountInString(trimPadding(text)) > int(t.Precision) {
			return Value{}, problem.New(problem.TextTooLong, "value too long for type %s", t)
		}
		return NewString(t.fitText(text)), nil
	case Date, Timestamp, TimestampTZ:
		return parseTime(text, t.Kind, zone)
	case Interval:
		return intervalResult(calendar.ParseInterval(text, calendar.Seconds))
	case UUID:
		return parseUUID(text)
	case JSON:
		return NewString(text), jsontext.Check(text)
	case JSONB:
		return NewJSONB(text)
	case Enum:
		return t.Enum.parse(text)
	}
	return NewString(text), nil
}

func invalidText(text string, k Kind) error {
	return problem.New(problem.InvalidText, "invalid input syntax for type %s: %.80q", kindNames[k], text)
}

func textOutOfRange(text string, k Kind) error {
	return problem.New(problem.OutOfRange, "value %.80q is out of range for type %s", text, kindNames[k])
}

func parseBool(text string) (Value, error) {
	word := strings.ToLower(strings.Trim(text, spaces))
	abbreviates := func(full string) bool { return word != "" && strings.HasPrefix(full, word) }
	switch {
	case abbreviates("true"), abbreviates("yes"), word == "on", word == "1":
		return NewBool(true), nil
	case abbreviates("false"), abbreviates("no"), word == "of", word == "off", word == "0":
		return NewBool(false), nil
	}
	return Value{}, invalidText(text, Bool)
}

var (
	prefixedInteger = regexp.MustCompile(`^[+-]?0(?i:x(_?[0-9a-f])+|o(_?[0-7])+|b(_?[01])+)$`)
	decimalNumber   = regexp.MustCompile(`^[+-]?(\d(_?\d)*(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)([eE][+-]?\d(_?\d)*)?$`)
)

func parseInteger(text string, k Kind) (Value, error) {
	number := strings.Trim(text, spaces)
	n, err := strconv.ParseInt(number, 10, 64)
	switch {
	case err == nil:
	case prefixedInteger.MatchString(number):
		n, err = strconv.ParseInt(number, 0, 64)
	case decimalNumber.MatchString(number):
		n, err = strconv.ParseInt(strings.ReplaceAll(number, "_", ""), 10, 64)
	}
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return Value{}, invalidText(text, k)
	case err != nil || !k.holds(n):
		return Value{}, textOutOfRange(text, k)
	}
	return NewInt(n), nil
}

// holds reports whether n is in the range of an integer kind.
func (k Kind) holds(n int64) bool {
	return k == Int8 || k == Int4 && n == int64(int32(n)) || n == int64(int16(n))
}

// parsePlainNumeric reads up to 18 digits with an optional point and minus.
func parsePlainNumeric(text string) (Value, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	if count := len(whole) + len(fraction); count == 0 || count > maxPower {
		return Value{}, false
	}
	var n int64
	for i := range len(digits) {
		if c := digits[i] - '0'; c <= 9 {
			n = n*10 + int64(c)
		} else if i != len(whole) {
			return Value{}, false
		}
	}
	if negative {
		n = -n
	}
	return NewScaled(n, int32(len(fraction))), true
}

func parseNumeric(text string) (Value, error) {
	if v, ok := parsePlainNumeric(text); ok {
		return v, nil
	}
	number := strings.Trim(text, spaces)
	switch {
	case len(number) > 2*maxWholeDigits:
		return Value{}, errNumericOverflow
	case prefixedInteger.MatchString(number):
		n, _ := new(big.Int).SetString(number, 0) // The pattern has checked it.
		return checkedDecimal(decimal.NewFromBigInt(n, 0))
	case !decimalNumber.MatchString(number):
		if f, err := strconv.ParseFloat(number, 64); err == nil && (math.IsNaN(f) || math.IsInf(f, 0)) {
			return NewNonFinite(f), nil
		}
		return Value{}, invalidText(text, Numeric)
	}
	// The decimal package reads a narrower range of exponents than PostgreSQL.
	mantissa, power, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(number, "_", "")), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, err := strconv.ParseInt(cmp.Or(power, "0"), 10, 31)
	if err != nil {
		return Value{}, errNumericOverflow
	}
	n, _ := new(big.Int).SetString(whole+fraction, 10) // The pattern has checked it.
	return checkedDecimal(decimal.NewFromBigInt(n, int32(exponent)-int32(len(fraction))))
}

func parseFloat(text string, k Kind) (Value, error) {
	bits, _, _ := floatShape(k)
	number := strings.Trim(text, spaces)
	f, err := strconv.ParseFloat(number, bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return Value{}, invalidText(text, k)
	}
	digits := number
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		digits = number[:i]
	}
	if err != nil || f == 0 && strings.ContainsAny(digits, "123456789") {
		return Value{}, textOutOfRange(text, k)
	}
	return NewFloat(f), nil
}

func parseTime(text string, k Kind, zone *time.Location) (Value, error) {
	moment, err := calendar.ParseMoment(text)
	switch {
	case err != nil:
		return Value{}, err
	case k == Date:
		return intResult(moment.Date())
	case k == Timestamp:
		return intResult(moment.Wall())
	}
	return intResult(moment.Instant(zone))
}

// parseUUID reads 32 hex digits, with a hyphen after any four, in optional braces.
func parseUUID(text string) (Value, error) {
	rest := text
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = rest[1 : len(rest)-1]
	}
	var raw [16]byte
	for i := 0; i < len(raw); i += 2 {
		if i > 0 {
			rest = strings.TrimPrefix(rest, "-")
		}
		if len(rest) < 4 {
			return Value{}, invalidText(text, UUID)
		}
		if _, err := hex.Decode(raw[i:], []byte(rest[:4])); err != nil {
			return Value{}, invalidText(text, UUID)
		}
		rest = rest[4:]
	}
	if rest != "" {
		return Value{}, invalidText(text, UUID)
	}
	return NewString(string(raw[:])), nil
}

func (e *EnumType) parse(label string) (Value, error) {
	if i := slices.Index(e.Labels, label); i >= 0 {
		return NewString(e.Labels[i]), nil
	}
	err := problem.New(problem.InvalidText, "invalid input value for enum %s: %.80q", e.Name, label)
	if nearest, ok := problem.Nearest(label, e.Labels); ok {
		err = err.WithHint("did you mean %q?", nearest)
	}
	return Value{}, err
}

var (
	arrayElement = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|((?:[^"\\{},\s]|\\.)(?:\s*(?:[^"\\{},\s]|\\.))*))\s*([,}])`)
	arrayEscape  = regexp.MustCompile(`(?s)\\(.)`)
)

// parseArray reads a one-dimensional array of t.
func (t Type) parseArray(text string, zone *time.Location) (Value, error) {
	rest, ok := strings.CutPrefix(strings.Trim(text, spaces), "{")
	if ok && strings.TrimLeft(rest, spaces) == "}" {
		return NewArray(nil), nil
	}
	var elements []Value
	for ok {
		match := arrayElement.FindStringSubmatch(rest)
		if match == nil {
			break
		}
		var element Value
		if !strings.EqualFold(match[2], "null") {
			element = NewString(arrayEscape.ReplaceAllString(match[1]+match[2], "$1"))
		}
		elements, rest, ok = append(elements, element), rest[len(match[0]):], match[3] == ","
		if !ok && rest == "" {
			return mapArray(NewArray(elements), func(v Value) (Value, error) { return t.Parse(v.s, zone) })
		}
	}
	return Value{}, problem.New(problem.InvalidText, "malformed array literal: %.80q", text).
		WithHint("write one dimension, as '{1,2,3}'")
}
