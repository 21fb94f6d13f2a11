package expression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/openverify/openverify/jsonvalue"
)

// Each number has one form, however it was spelled or computed:
//
//   - types.Int, if it is whole and fits;
//   - types.Double, if it has a fraction and is below maxFraction; it stands for
//     its shortest decimal, so that 0.1 is one tenth;
//   - huge otherwise.
//
// So numbers of different forms are never equal, and an Int that is converted to
// be compared with a Double cannot be rounded into a wrong answer.
const (
	maxFraction = 1 << 52 // a float64 from here on has no fraction
	maxBits     = 1024    // of a result, as for a float64
	exactCost   = 10      // steps for an operation on big.Rat
)

// huge is a number that a float64 or an int64 would round or could not hold.
type huge struct{ exact *big.Rat }

var hugeType = types.NewOpaqueType("number")

func (h huge) Type() ref.Type                   { return hugeType }
func (h huge) Value() any                       { return h.exact }
func (h huge) ConvertToType(t ref.Type) ref.Val { return convert(h, t) }

func (h huge) ConvertToNative(t reflect.Type) (any, error) {
	return nil, fmt.Errorf("%s is too large for %v", numberText(h), t)
}

func (h huge) Equal(other ref.Val) ref.Val {
	o, ok := other.(huge)
	return types.Bool(ok && h.exact.Cmp(o.exact) == 0)
}

func isNumber(v ref.Val) bool {
	switch v.(type) {
	case types.Int, types.Double, huge:
		return true
	}
	return false
}

func numberOfJSON(v jsonvalue.Value) ref.Val {
	if v.IsFloat() {
		f, _ := v.Float()
		return numberOfFloat(f)
	}
	if n, ok := v.Int(); ok {
		return types.Int(n)
	}
	return huge{v.Rat()}
}

func numberOfFloat(f float64) ref.Val {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return types.WrapErr(errors.New("the result is not a finite number"))
	case math.Abs(f) >= maxFraction:
		return numberOfRat(ratOf(types.Double(f)))
	case f == math.Trunc(f):
		return types.Int(f)
	}
	return types.Double(f)
}

// numberOfRat rounds only the fraction of a number that is not huge.
func numberOfRat(x *big.Rat) ref.Val {
	if x.IsInt() && x.Num().IsInt64() {
		return types.Int(x.Num().Int64())
	}
	if f, _ := x.Float64(); math.Abs(f) < maxFraction {
		return numberOfFloat(f)
	}
	return huge{x}
}

// normal gives a number from cel-go its one form, and returns anything else.
func normal(v ref.Val) ref.Val {
	switch v := v.(type) {
	case types.Double:
		return numberOfFloat(float64(v))
	case types.Uint:
		return numberOfRat(new(big.Rat).SetUint64(uint64(v)))
	}
	return v
}

// ratOf returns the value of a number. The caller must not change it.
func ratOf(v ref.Val) *big.Rat {
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v))
	case types.Double:
		x, _ := new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'e', -1, 64))
		return x
	}
	return v.(huge).exact
}

func numberText(v ref.Val) string {
	switch v := v.(type) {
	case types.Int:
		return strconv.FormatInt(int64(v), 10)
	case types.Double:
		return strconv.FormatFloat(float64(v), 'f', -1, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(ratOf(v).FloatString(17), "0"), ".")
}

func compareNumbers(a, b ref.Val) int {
	if x, ok := a.(types.Int); ok {
		if y, ok := b.(types.Int); ok {
			return cmp.Compare(x, y)
		}
	}
	x, okA := floatOf(a)
	y, okB := floatOf(b)
	if okA && okB {
		return cmp.Compare(x, y)
	}
	return ratOf(a).Cmp(ratOf(b))
}

func floatOf(v ref.Val) (float64, bool) {
	switch v := v.(type) {
	case types.Int:
		return float64(v), true
	case types.Double:
		return float64(v), true
	}
	return 0, false
}

// calculate applies one of + - * / % to two numbers exactly, and rounds once.
func (r *run) calculate(operator byte, a, b ref.Val) ref.Val {
	if (operator == '/' || operator == '%') && b == types.IntZero {
		return types.WrapErr(errors.New("division by zero"))
	}
	if v := calculateShort(operator, a, b); v != nil {
		return v
	}
	x, y := ratOf(a), ratOf(b)
	r.spend(exactCost + (bitsOf(x)+bitsOf(y))/8)
	z := calculateExact(operator, x, y)
	v := numberOfRat(z)
	if _, is := v.(huge); is && bitsOf(z) > maxBits {
		return types.WrapErr(errors.New("overflow: the result has more than 308 digits"))
	}
	return v
}

func bitsOf(x *big.Rat) int { return max(x.Num().BitLen(), x.Denom().BitLen()) }

func calculateExact(operator byte, x, y *big.Rat) *big.Rat {
	z := new(big.Rat)
	switch operator {
	case '+':
		return z.Add(x, y)
	case '-':
		return z.Sub(x, y)
	case '*':
		return z.Mul(x, y)
	case '/':
		return z.Quo(x, y)
	}
	return z.Sub(x, z.Mul(truncate(z.Quo(x, y)), y))
}

func truncate(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom()))
}

// calculateShort is the quick way for numbers of few digits, such as prices, and
// returns nil for others. It works on whole numbers that a float64 holds exactly,
// so that its last division is the only rounding.
func calculateShort(operator byte, a, b ref.Val) ref.Val {
	x, unitX, okA := shortDecimal(a)
	y, unitY, okB := shortDecimal(b)
	if !okA || !okB {
		return nil
	}
	unit := max(unitX, unitY)
	if operator != '*' {
		x, y = x*(unit/unitX), y*(unit/unitY)
	}
	var z float64
	switch operator {
	case '+':
		z = x + y
	case '-':
		z = x - y
	case '*':
		z, unit = x*y, unitX*unitY
	case '/':
		z, unit = x, y
	default:
		z = math.Mod(x, y)
	}
	if max(math.Abs(x), math.Abs(y), math.Abs(z)) >= maxFraction {
		return nil
	}
	return numberOfFloat(z / unit)
}

// shortDecimal returns 1999 and 100 for 19.99. No two decimals of 15 digits are
// the same float64, so one that is found is the shortest.
func shortDecimal(v ref.Val) (digits, unit float64, ok bool) {
	f, ok := floatOf(v)
	for unit = 1; ok && unit <= 1e9; unit *= 10 {
		if digits = math.Round(f * unit); math.Abs(digits) < 1e15 && digits/unit == f {
			return digits, unit, true
		}
	}
	return 0, 0, false
}
