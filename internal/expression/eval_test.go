package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

var sample = jsonvalue.MustParse(`{"amount": 900, "limit": 500.0, "zero": 0, "text": "a\nb", "tags": ["x", "y"], "big": 100000000000000000001,
	"order": {"total": 60, "customer": null, "a/b": 1, "items": [{"qty": 3, "price": 19.99}, {"qty": "2", "prise": 5}]}}`)

func TestErrorsNameTheirCause(t *testing.T) {
	for source, want := range map[string]string{
		`order.totl > 1`:                      `order.totl is missing: order has no field "totl"; did you mean "total"?`,
		`!(order["x y"] == 1)`:                `order["x y"] is missing: order has no field "x y"`,
		`order.customer.email != ""`:          `order.customer.email is missing: order.customer is null`,
		`!has(amount.cents)`:                  `amount.cents is missing: amount is 900`,
		`tags[2] != ""`:                       `tags[2] is missing: tags is a list of 2`,
		`order.items.all(i, i.price > 0)`:     `order.items[1].price is missing: order.items[1] has no field "price"; did you mean "prise"?`,
		`order.items.all(i, i.qty > 0)`:       `at order.items[1], i.qty > 0: ">" does not apply to "2" and 0`,
		`order.items.map(i, i.qty).sum() > 0`: `order.items.map(i, i.qty).sum(): item 1 is "2", not a number`,
		`amount / zero > 1`:                   `amount / zero: division by zero`,
		`amount % 0.0 > 1`:                    `amount % 0.0: division by zero`,
		`amount * 1e308 > 1`:                  `amount * 1e+308: overflow: the result has more than 308 digits`,
		`math.sqrt(-amount) != 1`:             `math.sqrt(-amount): the result is not a finite number`,
		`math.bitAnd(big, 1) == 1`:            `math.bitAnd(big, 1): math.bitAnd does not apply to 100000000000000000001 and 1`,
		`math.least(tags) == 1`:               `math.least(tags): item 0 is "x", not a number`,
		`[amount, text].sort() == []`:         `[amount, text].sort(): 900 and "a\nb" have no order`,
		`amount`:                              `amount is 900, not true or false`,
		`order.customer || false`:             `order.customer is null, not true or false`,
		`amount.all(x, true)`:                 `amount is 900, not a list or an object`,
		`size(order.customer) == 0`:           `size(order.customer): size does not apply to null`,
		`int(text) > 0`:                       `int(text): "a\nb" cannot be converted to int`,
		`timestamp(text) > timestamp(0)`:      `timestamp(text): "a\nb" is not a timestamp such as "2026-01-02T15:04:05Z"`,
		`text.matches(tags[0] + "(")`:         `text.matches(tags[0] + "("): the pattern is not valid RE2: missing closing ) in "x("`,
		`{"x": 1, tags[0]: 2} == {}`:          `{"x": 1, tags[0]: 2}: the key "x" is repeated`,
		`timestamp(0).getHours(tags[0]) == 0`: `timestamp(0).getHours(tags[0]): the time zone "x" would depend on the machine; use "UTC" or an offset such as "+02:00"`,
	} {
		if _, err := evaluate(t, source, sample); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestExplanations(t *testing.T) {
	for _, c := range []struct{ source, facts, pointer string }{
		{`false`, ``, ``},
		{`amount <= limit`, `: amount is 900, limit is 500`, ``},
		{`amount > 0 && amount < 10`, `: amount is 900`, `/amount`},
		{`order.items[0].qty == 1`, `: order.items[0].qty is 3`, `/order/items/0/qty`},
		{`order["a/b"] == 2`, `: order["a/b"] is 1`, `/order/a~1b`},
		{`has(order.customer.email)`, `: order.customer.email is missing`, `/order/customer/email`},
		{`text in tags`, `: text is "a\nb", tags is ["x", "y"]`, ``},
		{`size(text) > 3`, `: text is "a\nb", size(text) is 3`, `/text`},
		{`order.items.all(i, has(i.price))`, `: order.items is a list of 2, the first to fail is order.items[1]`, `/order/items`},
	} {
		outcome, err := evaluate(t, c.source, sample)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := outcome.Explain(), c.source+" is false"+c.facts; got != want || outcome.condition.Pointer() != c.pointer {
			t.Errorf("got %s at %q\nwant %s at %q", got, outcome.condition.Pointer(), want, c.pointer)
		}
	}
}

func TestKeysAreVisitedInOrder(t *testing.T) {
	wantTrue(t, jsonvalue.MustParse(`{"m": {"d": 1, "b": 1, "e": 1, "a": 1, "c": 1}}`),
		`m.map(k, k).join() == "abcde"`,
		`m.transformMap(k, v, 2).transformList(k, v, k).join() == "abcde"`,
		`{"c": 1, 10: 1, "a": 1, 9: 1, true: 1}.map(k, string(k)).join(" ") == "true 9 10 a c"`)
}

func large() jsonvalue.Value {
	items := make([]jsonvalue.Value, 100_000)
	for i := range items {
		items[i] = jsonvalue.Object(jsonvalue.Pair("id", jsonvalue.String(fmt.Sprint("id", i))),
			jsonvalue.Pair("price", jsonvalue.Float(19.99)), jsonvalue.Pair("qty", jsonvalue.Int(3)))
	}
	return jsonvalue.Object(jsonvalue.Pair("items", jsonvalue.Array(items...)),
		jsonvalue.Pair("text", jsonvalue.String(strings.Repeat("Some forty-nine characters that fill up one line.\n", 100_000))))
}

func TestCostLimit(t *testing.T) {
	data := large()
	wantTrue(t, data,
		`items.map(i, i.qty * i.price).sum() == 5997000`,
		`items.map(i, i.id).distinct().size() == size(items)`,
		`!text.lowerAscii().contains("todo") && text.split("\n").all(line, size(line) < 80) && text.matches("^Some.*line")`)
	for _, source := range []string{
		`items.all(a, !text.contains("TODO"))`,
		`text.replace("e", text) == "" || true`,
		`lists.range(1000).map(i, text).join() == ""`,
		`lists.range(1000000000).size() > 0`,
	} {
		if _, err := evaluate(t, source, data); !errors.Is(err, errCostLimit) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

// countdown is a context that ends after it has been asked a few times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestLongWorkCanBeStopped(t *testing.T) {
	data := large()
	for _, source := range []string{`items.all(a, items.all(b, true)) || true`, `text.matches("[xyz]{3}")`} {
		if _, err := untyped(t, source, data).Eval(&countdown{t.Context(), 10}, data.Get); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, refusal := Compile(`order.items.map(i, i.qty * i.price).sum() == order.total`, schemas); refusal != nil {
			b.Fatal(refusal)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	data := large().With("amount", jsonvalue.Float(99.5))
	for _, c := range [][2]string{
		{"comparison", `amount <= 500`},
		{"sum of 100,000", `items.map(i, i.qty * i.price).sum() == 5997000`},
	} {
		b.Run(c[0], func(b *testing.B) {
			condition := untyped(b, c[1], data)
			b.ReportAllocs()
			for b.Loop() {
				if outcome, err := condition.Eval(b.Context(), data.Get); err != nil || !outcome.Holds {
					b.Fatal(err)
				}
			}
		})
	}
}
