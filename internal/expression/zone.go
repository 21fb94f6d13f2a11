package expression

import (
	"fmt"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// inZone guards getHours(zone) and its kin. cel-go looks a zone's name up in the
// machine's database, so two machines could disagree.
func (c *compiler) inZone(e ast.Expr, zone *node) builtin {
	if err := checkZone(zone.constant); err != nil {
		c.refuse(c.offsetOfLastArgument(e), "%v", err)
	}
	return func(_ *run, args []ref.Val) ref.Val {
		if err := checkZone(args[1]); err != nil {
			return types.WrapErr(err)
		}
		return nil
	}
}

func checkZone(zone ref.Val) error {
	if name, ok := zone.(types.String); ok && name != "UTC" && !strings.Contains(string(name), ":") {
		return fmt.Errorf(`the time zone %s would depend on the machine; use "UTC" or an offset such as "+02:00"`, brief{zone})
	}
	return nil
}
