package expression

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

func twoLists(first, second ref.Val) (a, b traits.Lister, ok bool) {
	a, okA := first.(traits.Lister)
	b, okB := second.(traits.Lister)
	return a, b, okA && okB
}

func isIn(r *run, args []ref.Val) ref.Val {
	switch holder := args[1].(type) {
	case traits.Lister:
		for item := range each(holder) {
			if r.equal(args[0], item) {
				return types.True
			}
		}
		return types.False
	case traits.Mapper:
		v, _ := lookUp(holder, args[0])
		return types.Bool(v != nil)
	}
	return types.NoSuchOverloadErr()
}

// numbersIn returns the items of a list, or the error for the first that is not
// a number.
func (r *run) numbersIn(v ref.Val) (numbers []ref.Val, failure ref.Val) {
	list, ok := v.(traits.Lister)
	if !ok {
		return nil, types.NoSuchOverloadErr()
	}
	r.spend(sizeOf(list))
	numbers = slices.Collect(each(list))
	if i := slices.IndexFunc(numbers, func(v ref.Val) bool { return !isNumber(v) }); i >= 0 {
		return nil, errorf("item %d is %s, not a number", i, brief{numbers[i]})
	}
	return numbers, nil
}

func sum(r *run, args []ref.Val) ref.Val {
	numbers, failure := r.numbersIn(args[0])
	if failure != nil {
		return failure
	}
	var total ref.Val = types.IntZero
	for _, n := range numbers {
		if total = r.calculate('+', total, n); failed(total) {
			break
		}
	}
	return total
}

// extreme returns math.least or math.greatest.
func extreme(order int) builtin {
	return func(r *run, args []ref.Val) ref.Val {
		list := args[0]
		if len(args) > 1 || isNumber(list) {
			list = listOf(args)
		}
		numbers, failure := r.numbersIn(list)
		if failure != nil {
			return failure
		}
		if len(numbers) == 0 {
			return types.WrapErr(errors.New("the list is empty"))
		}
		return slices.MaxFunc(numbers, func(a, b ref.Val) int { return order * compareNumbers(a, b) })
	}
}

// sortBy is the function that the macro of that name calls.
const sortBy = "@sortByAssociatedKeys"

// sortList orders a list by the items of its last argument, which for sort() is
// the list itself. Equal items keep their order.
func sortList(r *run, args []ref.Val) ref.Val {
	list, by, ok := twoLists(args[0], args[len(args)-1])
	if !ok {
		return types.NoSuchOverloadErr()
	}
	r.spend(allocationCost * sizeOf(list))
	keys := slices.Collect(each(by))
	indexes := make([]int, len(keys))
	for i, key := range keys {
		if _, ok := r.compare(keys[0], key); !ok {
			return errorf("%s and %s have no order", brief{keys[0]}, brief{key})
		}
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(i, j int) int {
		r.spend(1)
		order, _ := r.compare(keys[i], keys[j])
		return order
	})
	sorted := make([]ref.Val, len(indexes))
	for i, from := range indexes {
		sorted[i] = list.Get(types.Int(from))
	}
	return listOf(sorted)
}

// set holds values by their hash, so that a long list needs no loop in a loop.
type set struct {
	run     *run
	buckets map[uint64][]ref.Val
}

func (r *run) newSet() set { return set{r, map[uint64][]ref.Val{}} }

func (s set) has(v ref.Val) bool {
	return slices.ContainsFunc(s.buckets[s.run.hash(v)], func(member ref.Val) bool { return s.run.equal(member, v) })
}

// add reports whether the value is new.
func (s set) add(v ref.Val) bool {
	if s.has(v) {
		return false
	}
	s.run.spend(allocationCost)
	hash := s.run.hash(v)
	s.buckets[hash] = append(s.buckets[hash], v)
	return true
}

// hash is the same for equal values. It has no seed, since collisions count
// towards the cost, which must not vary.
func (r *run) hash(v ref.Val) uint64 {
	r.spend(1 + lengthOf(v)/bytesPerStep)
	h := fnv.New64a()
	switch v := v.(type) {
	case types.String:
		h.Write([]byte(v))
	case types.Bytes:
		h.Write(v)
	case types.Int, types.Double, huge:
		h.Write([]byte(numberText(v)))
	case types.Bool:
		h.Write(strconv.AppendBool(nil, bool(v)))
	case types.Timestamp:
		return uint64(v.UnixMicro())
	case types.Duration:
		return uint64(v.Duration)
	case traits.Lister, traits.Mapper:
		for _, item := range r.entries(v) {
			h.Write(binary.LittleEndian.AppendUint64(nil, r.hash(item)))
		}
	}
	return h.Sum64()
}

func distinct(r *run, args []ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	var kept []ref.Val
	seen := r.newSet()
	for item := range each(list) {
		if seen.add(item) {
			kept = append(kept, item)
		}
	}
	return listOf(kept)
}

func setRelation(function string) builtin {
	return func(r *run, args []ref.Val) ref.Val {
		a, b, ok := twoLists(args[0], args[1])
		if !ok {
			return types.NoSuchOverloadErr()
		}
		shared := r.countIn(a, b)
		switch function {
		case "sets.intersects":
			return types.Bool(shared > 0)
		case "sets.contains":
			return types.Bool(shared == sizeOf(b))
		}
		return types.Bool(shared == sizeOf(b) && r.countIn(b, a) == sizeOf(a))
	}
}

// countIn returns how many of the items are in the list.
func (r *run) countIn(list, items traits.Lister) (count int) {
	members := r.newSet()
	for member := range each(list) {
		members.add(member)
	}
	for item := range each(items) {
		if members.has(item) {
			count++
		}
	}
	return count
}
