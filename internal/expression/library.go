package expression

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

// library is the language, apart from any variables.
type library struct {
	parser    *parser.Parser
	functions map[string]*decls.FunctionDecl
	macros    []string
	typeNames types.Provider
}

// The versions are pinned, so that an upgrade of cel-go adds nothing to the
// language by accident.
var sharedLibrary = sync.OnceValue(func() *library {
	env := must(cel.NewCustomEnv(
		cel.StdLib(),
		cel.OptionalTypes(cel.OptionalTypesVersion(2)),
		ext.Strings(ext.StringsVersion(4), ext.StringsMaxPrecision(100)),
		ext.Math(ext.MathVersion(2)),
		ext.Lists(ext.ListsVersion(2)),
		ext.Sets(ext.SetsVersion(0)),
		ext.TwoVarComprehensions(ext.TwoVarComprehensionsVersion(0)),
		ext.Bindings(ext.BindingsVersion(0)),
		cel.Function("sum", cel.MemberOverload("list_sum", []*cel.Type{cel.ListType(cel.DoubleType)}, cel.DoubleType))))
	l := &library{functions: env.Functions(), typeNames: env.CELTypeProvider()}
	for _, macro := range env.Macros() {
		l.macros = append(l.macros, macro.Function())
	}
	l.parser = must(parser.NewParser(
		parser.Macros(env.Macros()...),
		parser.EnablePrattParser(true), // the other one takes milliseconds to warm up
		parser.EnableOptionalSyntax(true),
		parser.EnableIdentEscapeSyntax(true),
		parser.EnableHiddenAccumulatorName(true),
		parser.PopulateMacroCalls(true)))
	return l
})

func must[T any](value T, err error) T {
	if err != nil {
		panic("expression: " + err.Error())
	}
	return value
}

// functionNames returns what a person can call, sorted.
func (l *library) functionNames() []string {
	names := slices.Clone(l.macros)
	for name := range l.functions {
		if !strings.ContainsAny(name, "@_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// implementation returns cel-go's code for all overloads of a function, or nil.
func implementation(f *decls.FunctionDecl) *functions.Overload {
	for _, binding := range must(f.Bindings()) {
		if binding.Operator == f.Name() {
			return binding
		}
	}
	return nil
}

// invoke calls what [implementation] returned.
func invoke(f *functions.Overload, args []ref.Val) ref.Val {
	switch {
	case f == nil || f.OperandTrait != 0 && !args[0].Type().HasTrait(f.OperandTrait):
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	case f.Function != nil:
		return f.Function(args...)
	}
	return types.NoSuchOverloadErr()
}
