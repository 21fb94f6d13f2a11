package expression

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/parser"
)

// loop is what all, exists, map, filter, cel.bind and the other macros expand to.
type loop struct {
	over, start, proceed, step, result *node
	accumulator                        binding
	variables                          []binding // one or two
	watched                            bool      // it is an all() at the root
}

func (c *compiler) loop(e ast.Expr) *node {
	parts, outer := e.AsComprehension(), len(c.locals)
	l := &loop{over: c.compile(parts.IterRange()), start: c.compile(parts.AccuInit())}
	l.watched = e == c.root && parts.AccuVar() == parser.HiddenAccumulatorName && l.start.constant == types.True

	var key *shape
	item := l.over.shape.content()
	switch s := l.over.shape; {
	case s.kind == types.MapKind:
		key = s.key
	case s.kind == types.ListKind && parts.HasIterVar2():
		key = numberShape
	case s.is(types.ListKind):
		key = item
	default:
		return c.refuse(c.offset(parts.IterRange()), "%s is %s, not a list or an object", l.over.text, s)
	}
	l.accumulator = c.bind(parts.AccuVar(), l.start.shape)
	l.variables = []binding{c.bind(parts.IterVar(), key)}
	if parts.HasIterVar2() {
		l.variables = append(l.variables, c.bind(parts.IterVar2(), item))
	}
	c.locals = append(append(c.locals, l.accumulator), l.variables...)
	l.proceed, l.step = c.compile(parts.LoopCondition()), c.compile(parts.LoopStep())

	c.locals = c.locals[:outer+1]
	c.locals[outer].shape = join(l.start.shape, l.step.shape)
	l.result = c.compile(parts.Result())
	c.locals = c.locals[:outer]
	return &node{shape: l.result.shape, eval: l.eval}
}

func (l *loop) eval(r *run) ref.Val {
	over := r.eval(l.over)
	entries := r.entries(over)
	if entries == nil {
		return unexpected(l.over, over, "a list or an object")
	}
	_, isList := over.(traits.Lister)
	total := &r.slots[l.accumulator.slot]
	if *total = r.eval(l.start); l.accumulator.name == parser.HiddenAccumulatorName {
		*total = thaw(*total)
	}
	for key, item := range entries {
		if r.eval(l.proceed) != types.True {
			break
		}
		switch first := &r.slots[l.variables[0].slot]; {
		case len(l.variables) == 2:
			*first, r.slots[l.variables[1].slot] = key, item
		case isList:
			*first = item
		default:
			*first = key
		}
		earlier, _ := (*total).(*types.Err)
		*total = r.eval(l.step)
		if cause, ok := (*total).(*types.Err); ok && cause != earlier {
			*total = types.WrapErr(itemError{cause, position{over, key}})
		} else if l.watched && *total == types.False {
			r.culprit = position{over, key}
		}
	}
	*total = freeze(*total)
	return r.eval(l.result)
}

// entries yields a list's items with their indexes, or a map's values in the
// order of their keys. It returns nil for anything else.
func (r *run) entries(v ref.Val) iter.Seq2[ref.Val, ref.Val] {
	switch v := v.(type) {
	case traits.Lister:
		return func(yield func(ref.Val, ref.Val) bool) {
			for i := range types.Int(sizeOf(v)) {
				if index := ref.Val(i); !yield(index, v.Get(index)) {
					return
				}
			}
		}
	case traits.Mapper:
		r.spend(sortCost(sizeOf(v)))
		keys := slices.SortedFunc(each(v), func(a, b ref.Val) int {
			order, _ := r.compare(a, b)
			return cmp.Or(cmp.Compare(a.Type().TypeName(), b.Type().TypeName()), order)
		})
		return func(yield func(ref.Val, ref.Val) bool) {
			for _, key := range keys {
				if !yield(key, v.Get(key)) {
					return
				}
			}
		}
	}
	return nil
}

// thaw replaces the empty list or map that a macro starts from by one that grows
// in place. No expression can name it, so none sees it change.
func thaw(v ref.Val) ref.Val {
	switch v.(type) {
	case traits.Lister:
		return types.NewMutableList(types.DefaultTypeAdapter)
	case traits.Mapper:
		return types.NewMutableMap(types.DefaultTypeAdapter, map[ref.Val]ref.Val{})
	}
	return v
}

func freeze(v ref.Val) ref.Val {
	switch v := v.(type) {
	case traits.MutableLister:
		return v.ToImmutableList()
	case traits.MutableMapper:
		return v.ToImmutableMap()
	}
	return v
}

// position is one item of a loop.
type position struct{ holder, key ref.Val }

// path returns where the item is in the data, or "" if the expression made it.
func (p position) path() string {
	if holder := placeOf(p.holder); holder != nil {
		return (&place{parent: holder, key: fmt.Sprint(p.key)}).String()
	}
	if p.holder != nil {
		item, _ := lookUp(p.holder, p.key)
		if original := placeOf(item); original != nil { // as after filter()
			return original.String()
		}
	}
	return ""
}

// itemError adds to an error the item that a loop was at.
type itemError struct {
	cause error
	at    position
}

func (e itemError) Error() string {
	var absent missing
	var inner itemError
	named := errors.As(e.cause, &absent) && placeOf(absent.holder) != nil || errors.As(e.cause, &inner) && inner.at.path() != ""
	if path := e.at.path(); path != "" && !named {
		return fmt.Sprintf("at %s, %v", path, e.cause)
	}
	return e.cause.Error()
}

func (e itemError) Unwrap() error { return e.cause }
