package expression

import (
	"context"
	"fmt"
	"testing"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

func TestSpellingOfANumberDoesNotMatter(t *testing.T) {
	for _, five := range []string{"5", "5.0", "0.5e1"} {
		wantTrue(t, jsonvalue.MustParse(`{"x":`+five+`}`),
			`x == 5 && x == 5.0 && x == 5u && x > 4.5 && x in [1, 5] && x in [5.0] && [x] == [5.0] && {5: true}[x]`,
			`x / 2 == 2.5 && int(x / 2) == 2 && x % 2 == 1 && x * 0.5 + 1 == 3.5 && -x == -5.0`,
			`string(x) == "5" && type(x) == int && math.ceil(x) == 5 && "abcdef".charAt(x) == "f" && lists.range(6)[x] == 5`,
			`"%d %.2f".format([x, x]) == "5 5.00"`,
			`[x, 5.0, 5, 1.5].distinct().sort() == [1.5, 5] && sets.contains([5.0], [x])`)
	}
}

func TestMoney(t *testing.T) {
	wantTrue(t, jsonvalue.MustParse(`{"items": [{"qty": 3, "price": 19.99}, {"qty": 1.0, "price": 0.1}, {"qty": 2, "price": 5}]}`),
		`3 * 19.99 == 59.97`, `0.1 + 0.2 == 0.3`, `1.1 - 1 == 0.1`, `59.97 / 3 == 19.99`, `0.3 / 0.1 == 3`,
		`19.99 % 0.01 == 0 && 19.995 % 0.01 == 0.005`, `math.round(1.005 * 100) / 100 == 1.01`,
		`1e-20 + 2e-20 == 3e-20`, `1 / 3 == 0.3333333333333333`, `string(1234567.5) == "1234567.5"`,
		`items.map(i, i.qty * i.price).sum() == 70.07`, `[].sum() == 0`, `lists.range(1000).map(i, 0.01).sum() == 10`)
}

func TestLargeIntegersAreNotRounded(t *testing.T) {
	wantTrue(t, jsonvalue.MustParse(`{"a": 9007199254740993, "b": 9007199254740992, "f": 9007199254740992.0,
		"big": 100000000000000000001, "round": 100000000000000000000, "float": 1e20}`),
		`a != b && a > b && a - b == 1 && a != f && a > f && b == f && !(a in [f]) && double(a) != b`,
		`a + 0.5 > a && a + 0.5 < a + 1 && a / 2 * 2 == a`,
		`big != round && big > float && round == float && big - float == 1 && big % 10 == 1 && 1 < big && 0.5 < big`,
		`big == int("100000000000000000001") && string(big) == "100000000000000000001" && type(big) == int`,
		`[big, round, float, 1].distinct().sort() == [1, round, big] && math.greatest(1, big) == big && math.abs(-big) == big`,
		`9223372036854775807 + 1 == 9223372036854775808u && -9223372036854775808 - 1 < -9223372036854775808`)
}

func TestShortArithmeticIsExact(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) ref.Val {
		digits := rapid.OneOf(rapid.Int64Range(-99999, 99999), rapid.Int64Range(-1e16, 1e16)).Draw(t, "digits")
		return numberOfJSON(jsonvalue.MustParse(fmt.Sprintf("%de-%d", digits, rapid.IntRange(0, 11).Draw(t, "scale"))))
	})
	testenv.Property(t, 10000, func(t *rapid.T) {
		a, b, operator := number.Draw(t, "a"), number.Draw(t, "b"), rapid.SampledFrom([]byte("+-*/%")).Draw(t, "operator")
		if b == types.IntZero {
			return
		}
		got := (&run{ctx: context.Background()}).calculate(operator, a, b)
		if want := numberOfRat(calculateExact(operator, ratOf(a), ratOf(b))); got.Type() != want.Type() || got.Equal(want) != types.True {
			t.Fatalf("%v %c %v is %v, want %v", a, operator, b, got, want)
		}
	})
}
