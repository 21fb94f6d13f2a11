package expression

import (
	"math/big"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// builtin is our own code for a function, where cel-go's would keep the forms of
// numbers apart, take quadratic time, or read the machine. It charges for its
// work. It returns nil to leave some arguments to cel-go.
type builtin func(r *run, args []ref.Val) ref.Val

func (c *compiler) builtin(e ast.Expr, function string, args []*node) builtin {
	switch function {
	case operators.Add:
		return add
	case operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		return arithmetic(function[1])
	case operators.Equals, operators.NotEquals:
		want := function == operators.Equals
		return func(r *run, args []ref.Val) ref.Val { return types.Bool(r.equal(args[0], args[1]) == want) }
	case operators.Less:
		return ordering(-1, -1)
	case operators.LessEquals:
		return ordering(-1, 0)
	case operators.Greater:
		return ordering(1, 1)
	case operators.GreaterEquals:
		return ordering(1, 0)
	case operators.In:
		return isIn
	case "math.@min":
		return extreme(-1)
	case "math.@max":
		return extreme(1)
	case "int":
		return toInt
	case "sum":
		return sum
	case "sort", sortBy:
		return sortList
	case "distinct":
		return distinct
	case "sets.contains", "sets.equivalent", "sets.intersects":
		return setRelation(function)
	case "matches":
		return c.matches(e, args[1])
	}
	if strings.HasPrefix(function, "get") && len(args) == 2 {
		return c.inZone(e, args[1])
	}
	return func(r *run, args []ref.Val) ref.Val {
		if len(args) != 1 || !isNumber(args[0]) {
			return nil
		}
		return r.ofNumber(function, args[0])
	}
}

// ofNumber applies a function to one number, or returns nil.
func (r *run) ofNumber(function string, v ref.Val) ref.Val {
	h, isHuge := v.(huge)
	_, whole := v.(types.Int)
	whole = whole || isHuge && h.exact.IsInt()
	switch function {
	case operators.Negate:
		return r.calculate('-', types.IntZero, v)
	case "math.abs":
		return r.calculate('*', v, types.Int(compareNumbers(v, types.IntZero)))
	case "math.sign":
		return types.Int(compareNumbers(v, types.IntZero))
	case "math.ceil", "math.floor", "math.round", "math.trunc":
		if whole {
			return v
		}
	case "math.isNaN", "math.isInf", "math.isFinite":
		return types.Bool(function == "math.isFinite")
	case "double":
		return v
	case "string":
		text := types.String(numberText(v))
		r.weigh(text)
		return text
	case "type":
		if whole {
			return types.IntType
		}
		return types.DoubleType
	}
	return nil
}

// toInt is int() for what does not fit 64 bits, which no literal can spell.
func toInt(r *run, args []ref.Val) ref.Val {
	switch v := args[0].(type) {
	case huge:
		r.spend(exactCost + bitsOf(v.exact)/8)
		return numberOfRat(truncate(v.exact))
	case types.String:
		if len(v) > 18 && len(v) <= 4300 { // as long as a number in JSON may be
			r.spend(len(v))
			if n, ok := new(big.Int).SetString(string(v), 10); ok {
				return numberOfRat(new(big.Rat).SetInt(n))
			}
		}
	}
	return nil
}

func arithmetic(operator byte) builtin {
	return func(r *run, args []ref.Val) ref.Val {
		if !isNumber(args[0]) || !isNumber(args[1]) {
			return nil
		}
		return r.calculate(operator, args[0], args[1])
	}
}

func add(r *run, args []ref.Val) ref.Val {
	if isNumber(args[0]) && isNumber(args[1]) {
		return r.calculate('+', args[0], args[1])
	}
	a, b, ok := twoLists(args[0], args[1])
	if !ok {
		return nil
	}
	if _, growing := a.(traits.MutableLister); growing {
		return a.Add(b)
	}
	size := sizeOf(a) + sizeOf(b)
	r.spend(allocationCost * size)
	return listOf(slices.AppendSeq(slices.AppendSeq(make([]ref.Val, 0, size), each(a)), each(b)))
}

// ordering returns a comparison that is true for either of two orders.
func ordering(one, other int) builtin {
	return func(r *run, args []ref.Val) ref.Val {
		order, ok := r.compare(args[0], args[1])
		if !ok {
			return types.NoSuchOverloadErr()
		}
		return types.Bool(order == one || order == other)
	}
}

// compare returns -1, 0 or 1, and whether the values have an order at all.
func (r *run) compare(a, b ref.Val) (order int, ok bool) {
	if isNumber(a) && isNumber(b) {
		return compareNumbers(a, b), true
	}
	first, ok := a.(traits.Comparer)
	if !ok {
		return 0, false
	}
	r.spend(min(lengthOf(a), lengthOf(b)) / searchedPerStep)
	result, ok := first.Compare(b).(types.Int)
	return int(result), ok
}

func (r *run) equal(a, b ref.Val) bool {
	r.spend(1 + min(lengthOf(a), lengthOf(b))/searchedPerStep)
	switch a := a.(type) {
	case traits.Lister, traits.Mapper:
		if a.Type() != b.Type() || sizeOf(a) != sizeOf(b) {
			return false
		}
		for key, item := range r.entries(a) {
			if other, _ := lookUp(b, key); other == nil || !r.equal(item, other) {
				return false
			}
		}
		return true
	case *types.Optional:
		if b, ok := b.(*types.Optional); ok && a.HasValue() && b.HasValue() {
			return r.equal(a.GetValue(), b.GetValue())
		}
	}
	return types.Equal(a, b) == types.True
}
