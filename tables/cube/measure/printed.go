package measure

import (
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"straum/tables/expr"
)

// A printed result is rounded half to even at printedPlaces past its input's
// scale, or further to keep printedDigits significant digits, and loses its
// trailing zeros.
const (
	printedPlaces = 4
	printedDigits = 4
)

func printedAverage(sum expr.Value, count int64) expr.Value {
	if coefficient, scale, small := sum.Scaled(); small {
		if average, fits := printedSmallAverage(coefficient, scale, uint64(count)); fits {
			return average
		}
	}
	exact := sum.Decimal()
	return printedQuotient(exact, decimal.NewFromInt(count), -exact.Exponent())
}

// printedSmallAverage is printedQuotient, without allocating, for the usual sizes.
func printedSmallAverage(sum int64, scale int32, count uint64) (average expr.Value, fits bool) {
	magnitude, sign := uint64(sum), int64(1)
	if sum < 0 {
		magnitude, sign = -magnitude, -1
	}
	high, low := bits.Mul64(magnitude, powersOfTen[printedPlaces])
	if high >= count {
		return expr.Value{}, false
	}
	quotient, remainder := bits.Div64(high, low, count)
	if quotient >= powersOfTen[int64Digits] || quotient < powersOfTen[printedDigits-1] {
		return expr.Value{}, false
	}
	if 2*remainder > count || 2*remainder == count && quotient%2 == 1 {
		quotient++
	}
	for scale += printedPlaces; scale > 0 && quotient%10 == 0; scale-- {
		quotient /= 10
	}
	return expr.NewScaled(sign*int64(quotient), scale), true
}

// guardPlaces returns enough places for a quotient, or its root, to show every
// digit that is printed and one more.
func guardPlaces(denominator decimal.Decimal, scale int32) int32 {
	return scale + printedPlaces + printedDigits + int32(denominator.NumDigits())
}

func printedQuotient(numerator, denominator decimal.Decimal, scale int32) expr.Value {
	places := guardPlaces(denominator, scale)
	quotient, remainder := numerator.QuoRem(denominator, places)
	// A last digit that stands for the remainder keeps a near tie from looking like one.
	return printed(quotient.Add(decimal.New(int64(remainder.Sign()), -places-1)), scale)
}

func printedRoot(numerator, denominator decimal.Decimal, scale int32) expr.Value {
	places := guardPlaces(denominator, scale)
	truncated := root(numerator, denominator, places)
	inexact := numerator.Cmp(truncated.Mul(truncated).Mul(denominator))
	return printed(truncated.Add(decimal.New(int64(inexact), -places-1)), scale)
}

// root returns the square root of a quotient, cut off at the given places.
func root(numerator, denominator decimal.Decimal, places int32) decimal.Decimal {
	square, _ := numerator.Shift(2*places).QuoRem(denominator, 0)
	return decimal.NewFromBigInt(new(big.Int).Sqrt(square.BigInt()), -places)
}

func printed(d decimal.Decimal, scale int32) expr.Value {
	leadingZeros := -d.Exponent() - int32(len(d.Abs().Coefficient().String()))
	rounded := d.RoundBank(max(scale+printedPlaces, leadingZeros+printedDigits))
	// String drops the trailing zeros.
	return expr.NewDecimal(decimal.RequireFromString(rounded.String()))
}
