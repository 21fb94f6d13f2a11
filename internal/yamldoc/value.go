package yamldoc

import (
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/openverify/openverify/jsonvalue"
)

// IsNull reports whether the node is null, or was left empty.
func (n *Node) IsNull() bool {
	return n.Kind == Scalar && n.Plain && (n.Text == "" || n.Text == "~" || n.Text == "null" || n.Text == "Null" || n.Text == "NULL")
}

// Value returns the node as JSON.
func (n *Node) Value() (v jsonvalue.Value, err *Error) {
	switch n.Kind {
	case List:
		items := make([]jsonvalue.Value, len(n.Items))
		for i, item := range n.Items {
			if items[i], err = item.Value(); err != nil {
				return v, err
			}
		}
		return jsonvalue.Array(items...), nil
	case Map:
		members := make([]jsonvalue.Member, len(n.Entries))
		for i, e := range n.Entries {
			if members[i].Value, err = e.Value.Value(); err != nil {
				return v, err
			}
			members[i].Key = e.Key.Text
		}
		return jsonvalue.Object(members...), nil
	}
	return n.scalar()
}

var decimalForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\+|(-))?(?:0*([0-9]+)(?:(\.)([0-9]*))?|(\.[0-9]+))([eE][-+]?[0-9]+)?$`)
})

func (n *Node) scalar() (jsonvalue.Value, *Error) {
	if n.IsNull() {
		return jsonvalue.Null(), nil
	}
	if !n.Plain {
		return jsonvalue.String(n.Text), nil
	}
	switch n.Text {
	case "true", "True", "TRUE":
		return jsonvalue.Bool(true), nil
	case "false", "False", "FALSE":
		return jsonvalue.Bool(false), nil
	}
	switch strings.ToLower(strings.TrimLeft(n.Text, "+-")) {
	case ".inf", ".nan":
		return jsonvalue.Value{}, n.Errorf("JSON has no number %s", n.Text)
	}
	literal, isNumber := asJSONNumber(n.Text)
	if !isNumber {
		return jsonvalue.String(n.Text), nil
	}
	v, err := jsonvalue.Parse([]byte(literal))
	if err != nil {
		return v, n.Errorf("the number %.40s is out of range; put it in quotes if it is a text", n.Text)
	}
	return v, nil
}

// asJSONNumber respells a number, so that JSON's bounds and exactness apply.
func asJSONNumber(text string) (literal string, ok bool) {
	const longest = 4096 // bounds the cost of converting; JSON's own limit is about as long
	if (strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o")) && len(text) < longest && !strings.Contains(text, "_") {
		whole, ok := new(big.Int).SetString(text, 0)
		return whole.String(), ok
	}
	if !strings.ContainsRune("+-.0123456789", rune(text[0])) {
		return "", false
	}
	parts := decimalForm().FindStringSubmatch(text)
	switch {
	case parts == nil:
		return "", false
	case parts[5] != "":
		return parts[1] + "0" + parts[5] + parts[6], true
	case parts[3] != "":
		return parts[1] + parts[2] + "." + parts[4] + "0" + parts[6], true
	}
	return parts[1] + parts[2] + parts[6], true
}
