package digest

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

func canonical(v jsonvalue.Value) string {
	var e encoder
	e.value(v)
	return string(e.out)
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPublishedVectors(t *testing.T) {
	inputs, _ := filepath.Glob(filepath.Join(testenv.Suite(t, "jcs", "input"), "*.json"))
	if len(inputs) == 0 {
		t.Fatal("there are no vectors")
	}
	for _, input := range inputs {
		want := read(t, testenv.Suite(t, "jcs", "output", filepath.Base(input)))
		if got := canonical(jsonvalue.MustParse(read(t, input))); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}

func TestBytes(t *testing.T) {
	for _, c := range [][2]string{
		{`[1, 1.0, 10e-1, 0, -0, 0.0, -0.0]`, `[1,1,1,0,0,0,0]`},
		{`[1e-6, 1e-7, -1.5e-10, 1e-100, 5e-324, 1.7976931348623157e308]`, `[0.000001,1e-7,-1.5e-10,1e-100,5e-324,1.7976931348623157e+308]`},
		{`[9007199254740992, 9007199254740993, -9007199254740993]`, `[9007199254740992,9007199254740993,-9007199254740993]`},
		{`9007199254740993.0`, `9007199254740992`}, // the nearest float
		// RFC 8785 writes all three as 1152921504606847000.
		{`[1152921504606847000, 1152921504606846976, 1152921504606847000.0]`, `[1152921504606847000,1152921504606846976,1152921504606846976]`},
		{`[1e20, 9.999999999999999e20, 1e21, 1000000000000000000000]`, `[100000000000000000000,999999999999999868928,1e+21,1000000000000000000000]`},
		{`"\u0000\u001F\b\f\n\r\t\"\\\/\u007f\u2028<é\ud7ff"`, `"\u0000\u001f\b\f\n\r\t\"\\/` + "\x7f\u2028<é\ud7ff\""},
		{`["\uD800", "a\udfffb", "\ude00\ud83d", "\ud83d\ude00", "\ufffd", "\\ud800"]`, `["\ud800","a\udfffb","\ude00\ud83d","😀","` + "\ufffd" + `","\\ud800"]`},
		{`{"\ue000":6, "\udc00":5, "\ud83d\ue000":4, "😀":3, "\ud83dz":2, "\ud83d":1, "":0}`,
			`{"":0,"\ud83d":1,"\ud83dz":2,"😀":3,"\ud83d` + "\ue000" + `":4,"\udc00":5,"` + "\ue000" + `":6}`},
		{`{"b": {"d": null, "c": [true, {}]}, "a": []}`, `{"a":[],"b":{"c":[true,{}],"d":null}}`},
	} {
		if got := canonical(jsonvalue.MustParse(c[0])); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestDigestAndItsText(t *testing.T) {
	const want = "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a" // of "{}"
	d := Of(jsonvalue.MustParse(" { } "))
	if parsed, ok := Parse(want); d.String() != want || !ok || parsed != d {
		t.Errorf("got %s, and parsed %s, %v", d, parsed, ok)
	}
	for _, text := range []string{"", "sha256:", d.Hex(), want + "00", want + "z", want[:len(want)-2], "sha256:" + strings.ToUpper(d.Hex())} {
		if _, ok := Parse(text); ok {
			t.Errorf("%q was taken for a digest", text)
		}
	}
}

// values favours what could collide or sort wrongly.
func values(depth int) *rapid.Generator[jsonvalue.Value] {
	pieces := rapid.SampledFrom([]string{"a", `\"`, `\\`, "ud800", `\n`, `\u0001`, "é", `\ud7ff`, `\ud800`, `\ud83d`, `\ude00`, `\ue000`, `\ufffd`, "😀"})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(p []string) jsonvalue.Value { return jsonvalue.MustParse(`"` + strings.Join(p, "") + `"`) })
	numbers := rapid.Custom(func(t *rapid.T) jsonvalue.Value {
		n := big.NewInt(rapid.Int64().Draw(t, "n"))
		n.Lsh(n, rapid.UintRange(0, 20).Draw(t, "shift"))
		return jsonvalue.MustParse(n.String() + rapid.SampledFrom([]string{"", ".0", ".5", "e3", "e-9"}).Draw(t, "suffix"))
	})
	kinds := []*rapid.Generator[jsonvalue.Value]{texts, numbers, rapid.Map(rapid.Float64(), jsonvalue.Float), rapid.Map(rapid.Bool(), jsonvalue.Bool)}
	if depth > 0 {
		inner := values(depth - 1)
		members := rapid.Custom(func(t *rapid.T) jsonvalue.Member {
			return jsonvalue.Pair(texts.Draw(t, "key").Text(), inner.Draw(t, "value"))
		})
		kinds = append(kinds,
			rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []jsonvalue.Value) jsonvalue.Value { return jsonvalue.Array(items...) }),
			rapid.Map(rapid.SliceOfN(members, 0, 6), func(m []jsonvalue.Member) jsonvalue.Value { return jsonvalue.Object(m...) }))
	}
	return rapid.OneOf(kinds...)
}

// checkLossless shows that no two unequal values share their bytes: the value can
// be read back from them.
func checkLossless(t rapid.TB, v jsonvalue.Value) {
	text := canonical(v)
	back, err := jsonvalue.Parse([]byte(text))
	if err != nil || !back.Equal(v) || canonical(back) != text {
		t.Fatalf("%s became %s, and came back as %s, %v", v, text, back, err)
	}
}

func reversed(v jsonvalue.Value) jsonvalue.Value {
	if v.Kind() != jsonvalue.KindObject {
		return v
	}
	var members []jsonvalue.Member
	for key, value := range v.Members() {
		members = append(members, jsonvalue.Pair(key, reversed(value)))
	}
	slices.Reverse(members)
	return jsonvalue.Object(members...)
}

func TestOnlyTheValueCounts(t *testing.T) {
	generator := values(3)
	testenv.Property(t, 3000, func(t *rapid.T) {
		v := generator.Draw(t, "v")
		checkLossless(t, v)
		if Of(reversed(v)) != Of(v) {
			t.Fatalf("the order of keys changed the digest of %s", v)
		}
	})
}

// encoding/json writes floats as ECMAScript does, but for -0.
func TestFloatsAgreeWithECMAScript(t *testing.T) {
	testenv.Property(t, 5000, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		want, _ := json.Marshal(f)
		if size := math.Abs(f); size == 0 || size > 1<<53 && size < 1e21 {
			exact, _ := big.NewFloat(f).Int(nil)
			want = fmt.Append(nil, exact)
		}
		if got := canonical(jsonvalue.Float(f)); got != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func FuzzLossless(f *testing.F) {
	f.Add(`{"\ud83d":[1.0,-0.0,1e21,1152921504606847000.0],"😀":"\u0000\udc00"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := jsonvalue.Parse([]byte(text)); err == nil {
			checkLossless(t, v)
		}
	})
}

func record(t testing.TB) jsonvalue.Value {
	return jsonvalue.MustParse(read(t, filepath.Join("..", "attest", "testdata", "v1", "run.json")))
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	v := record(t)
	var e encoder
	if n := testing.AllocsPerRun(10, func() { e.out = e.out[:0]; e.value(v) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRecord(b *testing.B) {
	v := record(b)
	b.SetBytes(int64(len(canonical(v))))
	b.ReportAllocs()
	for b.Loop() {
		Of(v)
	}
}
