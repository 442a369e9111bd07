package expr

import (
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
	"time"

	"straum/tables/expr/calendar"
	"straum/tables/expr/jsontext"
)

// NewInterval returns an interval.
func NewInterval(months, days int32, micros int64) Value {
	v := Value{n: micros, aux: days, form: formInterval}
	if months != 0 {
		// Only the string has room left. Below 100 it is not allocated.
		v.s = strconv.Itoa(int(months))
	}
	return v
}

// Interval returns the fields of an interval.
func (v Value) Interval() (months, days int32, micros int64) {
	if v.s != "" {
		n, _ := strconv.Atoi(v.s) // NewInterval wrote it.
		months = int32(n)
	}
	return months, v.aux, v.n
}

func (v Value) interval() calendar.Interval {
	months, days, micros := v.Interval()
	return calendar.Interval{Months: months, Days: days, Micros: micros}
}

func intervalResult(v calendar.Interval, err error) (Value, error) {
	return NewInterval(v.Months, v.Days, v.Micros), err
}

func intResult(n int64, err error) (Value, error) { return NewInt(n), err }

// NewTime returns the timestamp of t, without its nanoseconds.
func NewTime(t time.Time) Value { return NewInt(calendar.Instant(t)) }

// Time returns a finite timestamp, in UTC.
func (v Value) Time() time.Time { return calendar.Time(v.n) }

// LoadZone returns the zone of an IANA name. Zones are cached.
func LoadZone(name string) (*time.Location, error) { return calendar.LoadZone(name) }

// NewJSONB returns the jsonb of any JSON text. Text that PostgreSQL printed for
// a jsonb needs only NewString.
func NewJSONB(text string) (Value, error) {
	normal, err := jsontext.Normalize(text, func(dst []byte, number string) ([]byte, error) {
		v, err := parseNumeric(number)
		return appendNumeric(dst, v), err
	})
	return NewString(normal), err
}

// AppendKey appends bytes that are equal exactly when Values are ==. Keys that
// follow each other cannot be mistaken for others.
func AppendKey(dst []byte, v Value) []byte {
	dst = append(dst, byte(v.form))
	if v.form == formNull {
		return dst
	}
	dst = binary.AppendVarint(dst, v.n)
	if v.form == formInt || v.form == formFloat {
		return dst
	}
	dst = binary.AppendVarint(dst, int64(v.aux))
	return append(binary.AppendVarint(dst, int64(len(v.s))), v.s...)
}

// cutKey is the inverse of AppendKey.
func cutKey(key string) (v Value, rest string) {
	v.form, key = form(key[0]), key[1:]
	if v.form == formNull {
		return v, key
	}
	v.n, key = cutVarint(key)
	if v.form == formInt || v.form == formFloat {
		return v, key
	}
	aux, key := cutVarint(key)
	length, key := cutVarint(key)
	v.aux, v.s = int32(aux), key[:length]
	return v, key[length:]
}

func cutVarint(key string) (n int64, rest string) {
	var head [binary.MaxVarintLen64]byte
	n, size := binary.Varint(head[:copy(head[:], key)])
	return n, key[size:]
}

// NewArray returns a one-dimensional array.
func NewArray(elements []Value) Value {
	var keys []byte
	for _, element := range elements {
		keys = AppendKey(keys, element)
	}
	return Value{s: string(keys), n: int64(len(elements)), form: formArray}
}

// Elements returns the elements of an array.
func (v Value) Elements() []Value { return slices.AppendSeq(make([]Value, 0, v.n), v.each()) }

// each yields the elements of an array, with no allocation.
func (v Value) each() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := v.s; rest != ""; {
			var element Value
			if element, rest = cutKey(rest); !yield(element) {
				return
			}
		}
	}
}

// mapArray applies f to the elements of an array that are not null.
func mapArray(array Value, f func(Value) (Value, error)) (_ Value, err error) {
	elements := array.Elements()
	size := 0
	for i, element := range elements {
		if element.IsNull() {
			continue
		}
		if elements[i], err = f(element); err != nil {
			return Value{}, err
		}
		if size += len(elements[i].s); size > maxTextBytes {
			return Value{}, errTextTooLong
		}
	}
	return NewArray(elements), nil
}
