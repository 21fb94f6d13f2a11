package expression

import (
	"context"
	"errors"
	"math/bits"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Cost is counted in steps, so that the limit is the same on every machine. A
// step is one node, one item or a few bytes of text. What takes memory costs
// more, so that the limit bounds memory too.
const (
	costLimit       = 20_000_000
	bytesPerStep    = 8
	searchedPerStep = 256 // bytes that are only compared or searched
	allocationCost  = 4
	pollInterval    = 4096
)

var errCostLimit = errors.New("the expression passed its cost limit of 20,000,000 steps; avoid a loop inside a loop, or check less data at once")

// run is the state of one evaluation.
type run struct {
	ctx         context.Context
	variables   Variables
	slots       []ref.Val
	spent, poll int

	// For the explanation:
	sides   [2]ref.Val
	culprit position
}

// halt is the panic that ends a run. It is not an error value, which || could
// pass over.
type halt struct{ cause error }

func (r *run) eval(n *node) ref.Val {
	r.spend(1)
	return n.eval(r)
}

// truth evaluates a node to a boolean or an error.
func (r *run) truth(n *node) ref.Val {
	v := r.eval(n)
	if _, ok := v.(types.Bool); !ok {
		return unexpected(n, v, "true or false")
	}
	return v
}

func (r *run) spend(steps int) {
	if r.spent += steps; r.spent > r.poll {
		r.check()
	}
}

func (r *run) check() {
	if r.spent > costLimit {
		panic(halt{errCostLimit})
	}
	if err := r.ctx.Err(); err != nil {
		panic(halt{err})
	}
	r.poll = min(r.spent+pollInterval, costLimit)
}

func sortCost(items int) int { return items * bits.Len(uint(items)) }

// weigh charges for reading all of some values.
func (r *run) weigh(values ...ref.Val) {
	for _, v := range values {
		r.spend(1 + lengthOf(v)/bytesPerStep)
		switch v := v.(type) {
		case traits.Lister:
			for item := range each(v) {
				r.weigh(item)
			}
		case traits.Mapper:
			for key := range each(v) {
				r.weigh(key, v.Get(key))
			}
		case *types.Optional:
			if v.HasValue() {
				r.weigh(v.GetValue())
			}
		}
	}
}

// chargeFor returns what charges for a function of cel-go's. It runs before the
// call, which cannot be stopped, and so must foresee a large result.
func chargeFor(function string) func(*run, []ref.Val) {
	switch function {
	case "dyn", "type", "first", "last", "value", "hasValue", "optional.of", "optional.ofNonZeroValue":
		return func(*run, []ref.Val) {}
	case "size":
		return func(r *run, args []ref.Val) { r.spend(lengthOf(args[0]) / bytesPerStep) }
	case "startsWith", "endsWith":
		return func(r *run, args []ref.Val) { r.spend(lengthOf(args[1]) / searchedPerStep) }
	case "contains":
		return func(r *run, args []ref.Val) { r.spend(lengthOf(args[0]) / searchedPerStep) }
	case "cel.@mapInsert":
		return func(r *run, args []ref.Val) { r.spend(allocationCost * (1 + sizeOf(args[1]))) }
	}
	return func(r *run, args []ref.Val) {
		r.weigh(args...)
		r.spend(surcharge(function, args))
	}
}

// surcharge returns the cost of a call beyond that of reading its arguments.
func surcharge(function string, args []ref.Val) int {
	switch function {
	case "replace":
		return occurrences(args[0], args[1]) * lengthOf(args[2]) / bytesPerStep
	case "split":
		return occurrences(args[0], args[1])
	case "join":
		return sizeOf(args[0]) * lengthOf(args[len(args)-1]) / bytesPerStep
	case "indexOf", "lastIndexOf":
		return lengthOf(args[0]) * lengthOf(args[1]) / searchedPerStep
	case "lists.range":
		count, _ := args[0].(types.Int)
		return allocationCost * int(min(max(count, 0), costLimit))
	}
	return 0
}

func occurrences(text, part ref.Val) int {
	s, _ := text.(types.String)
	p, _ := part.(types.String)
	return strings.Count(string(s), string(p))
}
