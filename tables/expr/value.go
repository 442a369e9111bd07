package expr

import (
	"math"
	"strings"
	"unsafe"
)

// Value is one SQL value, whose Type is known from where it stands. The zero
// Value is NULL. Two Values are == only if they print alike: 1.0 and 1.00
// differ, and Type.Canonical makes them the same.
//
//	boolean                  Bool
//	integers                 Int
//	date                     Int: days since 2000-01-01
//	timestamp, timestamptz   Int: microseconds since 2000-01-01
//	real, double precision   Float
//	numeric                  Scaled if it fits, else Decimal; or NaN or an infinity
//	text types, enums, json  Str
//	uuid                     Str: its 16 bytes
//
// Four fields in four words let the compiler keep a Value in registers.
type Value struct {
	s    string
	n    int64
	aux  int32
	form form
}

// ValueBytes is the size of a Value, without its text.
const ValueBytes = int(unsafe.Sizeof(Value{}))

// Weigh returns about how much memory values take.
func Weigh(values []Value) int {
	bytes := len(values) * ValueBytes
	for i := range values {
		bytes += len(values[i].s)
	}
	return bytes
}

type form uint8

const (
	formNull form = iota
	formInt
	formFloat
	formString
	formScaled    // n / 10^aux
	formBig       // the coefficient is in s, and the scale in aux
	formNonFinite // n holds the bits of the float that stands for the numeric
	formInterval
	formArray
)

// The infinite dates and times, as Int gives them.
const (
	NegativeInfinity int64 = math.MinInt64
	PositiveInfinity int64 = math.MaxInt64
)

// UnixEpoch is 1970-01-01 as a timestamp.
const UnixEpoch int64 = -946_684_800_000_000

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return NewInt(1)
	}
	return NewInt(0)
}

// NewInt returns an integer, a date or a timestamp.
func NewInt(n int64) Value { return Value{n: n, form: formInt} }

// NewFloat returns a real or a double precision. All NaNs become the same one.
func NewFloat(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return Value{n: int64(math.Float64bits(f)), form: formFloat}
}

// NewString returns a value that Str reads.
func NewString(s string) Value { return Value{s: s, form: formString} }

// NewScaled returns the numeric coefficient / 10^scale, which prints with scale
// decimals. The scale must not be negative.
func NewScaled(coefficient int64, scale int32) Value {
	return Value{n: coefficient, aux: scale, form: formScaled}
}

// SetInt is NewInt in place. It stores no pointer, which would be slow while the collector runs.
func (v *Value) SetInt(n int64) {
	v.s = v.s[:0]
	v.n, v.aux, v.form = n, 0, formInt
}

// SetScaled is NewScaled in place, like SetInt.
func (v *Value) SetScaled(coefficient int64, scale int32) {
	v.s = v.s[:0]
	v.n, v.aux, v.form = coefficient, scale, formScaled
}

// NewNonFinite returns the numeric NaN or infinity that f is.
func NewNonFinite(f float64) Value {
	v := NewFloat(f)
	v.form = formNonFinite
	return v
}

// Is reports whether v == other, with no call to compare text that neither has.
func (v Value) Is(other Value) bool {
	return v.n == other.n && v.aux == other.aux && v.form == other.form && len(v.s) == len(other.s) && (v.s == "" || v.s == other.s)
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.form == formNull }

// Bool reports whether a boolean is true; NULL is not.
func (v Value) Bool() bool { return v.n != 0 }

// Int returns an integer, a date or a timestamp; a boolean as 0 or 1.
func (v Value) Int() int64 { return v.n }

// Float returns a real or a double precision.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.n)) }

// Str returns text, a label, JSON or the bytes of a uuid.
func (v Value) Str() string { return v.s }

// Scaled returns an integer or a numeric as coefficient / 10^scale, if it is
// finite and the coefficient fits.
func (v Value) Scaled() (coefficient int64, scale int32, ok bool) {
	return v.n, v.aux, v.form == formScaled || v.form == formInt
}

// NonFinite returns the NaN or infinity that a numeric is, if it is one.
func (v Value) NonFinite() (float64, bool) { return v.Float(), v.form == formNonFinite }

// Clone returns a Value that shares no memory with v. Whoever keeps a Value
// that was decoded in place must clone it.
func (v Value) Clone() Value {
	v.s = strings.Clone(v.s)
	return v
}
