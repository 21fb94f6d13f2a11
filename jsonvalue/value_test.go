package jsonvalue_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`1`, `1.0`, true},
		{`0`, `-0.0`, true},
		{`0.0`, `-0.0`, true},
		{`100000000000000000000`, `1e20`, true},
		{`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1}`, true},
		{`true`, `1`, false},
		{`9007199254740993`, `9007199254740992.0`, false},
		{`100000000000000000000000`, `1e23`, false},
		{`100000000000000000000`, `"100000000000000000000"`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":null}`, `{}`, false},
		{`[]`, `{}`, false},
		{`"\u00e9"`, `"e\u0301"`, false},
	} {
		a, b := jsonvalue.MustParse(c.a), jsonvalue.MustParse(c.b)
		if a.Equal(b) != c.want || b.Equal(a) != c.want {
			t.Errorf("%s equals %s: want %v", c.a, c.b, c.want)
		}
	}
	if jsonvalue.Null().Equal(jsonvalue.Value{}) {
		t.Error("null equals absent")
	}
}

func TestObjectKeepsGivenOrderAndFindsEveryKey(t *testing.T) {
	var members []jsonvalue.Member
	var want, got []string
	for i := range 100 {
		key := fmt.Sprint(i * 37 % 100)
		members = append(members, jsonvalue.Pair(key, jsonvalue.String(key)))
		want = append(want, key)
	}
	object := jsonvalue.Object(members...)
	for key := range object.Members() {
		got = append(got, object.Get(key).Text())
	}
	if !slices.Equal(got, want) || object.Has("100") {
		t.Errorf("got %v", got)
	}
}

func TestConstructors(t *testing.T) {
	one, two, absent := jsonvalue.Int(1), jsonvalue.Int(2), jsonvalue.Value{}
	items := []jsonvalue.Value{one, absent}
	array := jsonvalue.Array(items...)
	items[0] = two
	object := jsonvalue.Object(jsonvalue.Pair("b", one), jsonvalue.Pair("a", absent), jsonvalue.Pair("b", two))
	for want, got := range map[string]jsonvalue.Value{
		`[1,null]`:      array,
		`{"b":2}`:       object,
		`{"a":1,"b":2}`: object.With("a", one),
		`{"b":1}`:       object.With("b", one),
		`{}`:            object.With("b", absent),
		`"a\ufffdb"`:    jsonvalue.String("a\xffb"),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAt(t *testing.T) {
	v := jsonvalue.MustParse(`{"a/b":[10,null],"~":{"":1},"0":2}`)
	for pointer, want := range map[string]string{
		"/a~1b/0": "10", "/a~1b/1": "null", "/~0/": "1", "/0": "2",
		"/a~1b/01": "<absent>", "/a~1b/-": "<absent>", "/a~1b/+1": "<absent>", "/a~1b/-1": "<absent>",
		"/~": "<absent>", "0": "<absent>", "/0/x": "<absent>",
	} {
		if got := v.At(pointer).String(); got != want {
			t.Errorf("%q names %s, want %s", pointer, got, want)
		}
	}
}

func TestOfAndDecode(t *testing.T) {
	type order struct {
		ID    uint64          `json:"id"`
		Note  jsonvalue.Value `json:"note,omitzero"`
		Extra jsonvalue.Value `json:"extra,omitzero"`
	}
	v, err := jsonvalue.Of(map[string]any{"order": order{ID: math.MaxUint64, Note: jsonvalue.Null()}, "rate": 2.0})
	if want := `{"order":{"id":18446744073709551615,"note":null},"rate":2.0}`; err != nil || v.String() != want {
		t.Fatalf("got %s, %v", v, err)
	}
	var back order
	if err := v.Get("order").Decode(&back); err != nil || back.Note.Kind() != jsonvalue.KindNull || !back.Extra.IsZero() {
		t.Errorf("null and absent were merged: %+v, %v", back, err)
	}
	var loose any
	if err := v.At("/order/id").Decode(&loose); err != nil || loose != json.Number("18446744073709551615") {
		t.Errorf("got %v, %v", loose, err)
	}

	cycle := map[string]any{}
	cycle["self"] = cycle
	for _, bad := range []any{math.NaN(), []any{math.Inf(1)}, "\xff", map[string]string{"\xff": ""}, make(chan int), cycle,
		map[string]any{"text": []byte("TODO")}, new(big.Int).Lsh(big.NewInt(1), 20_000),
	} {
		if v, err := jsonvalue.Of(bad); err == nil {
			t.Errorf("a bad %T became %s", bad, v)
		}
	}
}

func Example() {
	v, err := jsonvalue.Parse([]byte(`{"id": 9007199254740993, "note": null, "rate": 1.0}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(v.Get("id"), v.Get("note"), v.Get("other"))
	fmt.Println(v.Get("rate").Equal(jsonvalue.Int(1)))
	// Output:
	// 9007199254740993 null <absent>
	// true
}
