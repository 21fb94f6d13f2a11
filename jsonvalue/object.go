package jsonvalue

import (
	"iter"
	"slices"
	"strings"
)

// Member is one key of an object with its value.
type Member struct {
	Key   string
	Value Value
}

// Pair returns a Member.
func Pair(key string, value Value) Member { return Member{Key: key, Value: value} }

// An object keeps its members sorted by key, which is what lookup, comparison
// and the canonical form need, and remembers the order they were given in.
type object struct {
	members []Member
	order   []int32 // indexes into members in the given order; nil when that is sorted
	depth   int32
}

var emptyObject = &object{depth: 1}

// Object returns an object of the members. One whose value is absent is left
// out, and of two with the same key the later wins. It is quickest when the
// keys come sorted.
func Object(members ...Member) Value {
	var room [12]Member
	own := room[:0]
	for _, m := range members {
		if !m.Value.IsZero() {
			own = append(own, Member{repairText(m.Key), m.Value})
		}
	}
	if v, repeated := newObject(own); repeated < 0 {
		return v
	}
	at := make(map[string]int, len(own))
	unique := own[:0]
	for _, m := range own {
		if i, seen := at[m.Key]; seen {
			unique[i] = m
		} else {
			at[m.Key] = len(unique)
			unique = append(unique, m)
		}
	}
	v, _ := newObject(unique)
	return v
}

// newObject copies members. If a key is repeated it returns the index of a
// repeat; otherwise repeated is -1.
func newObject(members []Member) (v Value, repeated int) {
	if len(members) == 0 {
		return Value{v: emptyObject}, -1
	}
	depth, sorted := 0, true
	for i := range members {
		depth = max(depth, members[i].Value.Depth())
		sorted = sorted && (i == 0 || members[i-1].Key < members[i].Key)
	}
	o := allocate(len(members))
	if o.depth = int32(depth + 1); sorted {
		copy(o.members, members)
		return Value{v: o}, -1
	}

	var small [16]int32
	byKey := small[:0]
	for i := range members {
		byKey = append(byKey, int32(i))
	}
	slices.SortFunc(byKey, func(a, b int32) int { return strings.Compare(members[a].Key, members[b].Key) })
	order := make([]int32, len(members))
	for rank, given := range byKey {
		if rank > 0 && members[given].Key == o.members[rank-1].Key {
			return Value{}, int(max(given, byKey[rank-1]))
		}
		o.members[rank], order[given] = members[given], int32(rank)
	}
	o.order = order
	return Value{v: o}, -1
}

// allocate makes an object and its members in one piece if they are few, as
// most are.
func allocate(size int) *object {
	switch size {
	case 1:
		return together(func(room *[1]Member) []Member { return room[:] })
	case 2:
		return together(func(room *[2]Member) []Member { return room[:] })
	case 3:
		return together(func(room *[3]Member) []Member { return room[:] })
	case 4:
		return together(func(room *[4]Member) []Member { return room[:] })
	}
	return &object{members: make([]Member, size)}
}

func together[Room any](slice func(*Room) []Member) *object {
	both := new(struct {
		object
		room Room
	})
	both.members = slice(&both.room)
	return &both.object
}

// Get returns the value of an object's member, or the absent Value.
func (v Value) Get(key string) Value {
	o, ok := v.v.(*object)
	if !ok {
		return Value{}
	}
	members := o.members
	for len(members) > 16 {
		if mid := len(members) / 2; key < members[mid].Key {
			members = members[:mid]
		} else {
			members = members[mid:]
		}
	}
	for i := range members {
		if members[i].Key == key {
			return members[i].Value
		}
	}
	return Value{}
}

// Has reports whether an object has the key, even with the value null.
func (v Value) Has(key string) bool { return !v.Get(key).IsZero() }

// Members yields the members of an object in the order they were written or given.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		o, ok := v.v.(*object)
		if !ok {
			return
		}
		for i := range o.members {
			if o.order != nil {
				i = int(o.order[i])
			}
			if !yield(o.members[i].Key, o.members[i].Value) {
				return
			}
		}
	}
}

// With returns an object that has the members of v and the key set to value.
// An absent value removes the key.
func (v Value) With(key string, value Value) Value {
	members := make([]Member, 0, v.Len()+1)
	for k, old := range v.Members() {
		if k == key {
			old, value = value, Value{}
		}
		members = append(members, Member{k, old})
	}
	return Object(append(members, Member{key, value})...)
}
