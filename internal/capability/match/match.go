// Package match offers the check that looks for terms and patterns in a value.
// On a string, and with no options, it finds what openverify.text finds.
package match

import (
	"context"
	"errors"
	"fmt"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/finding"
	"github.com/openverify/openverify/internal/pyregex"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// Provider returns the provider of the capability "match".
func Provider() provider.Provider {
	const list, flag = capability.Strings, `{"type":"boolean"}`
	return capability.Check{Name: "match", Prepare: prepare, Config: []capability.Field{
		{Name: "contains", Schema: list, Optional: true},
		{Name: "excludes", Schema: list, Optional: true},
		{Name: "matches", Schema: list, Optional: true},
		{Name: "ignore_case", Schema: flag, Optional: true},
		{Name: "whole_words", Schema: flag, Optional: true},
	}}.Provider()
}

// CheckPattern returns an error, which quotes the pattern, unless "matches"
// takes it.
func CheckPattern(pattern string) error {
	_, err := newPattern(pattern, pyregex.Options{})
	return err
}

type matcher struct {
	pyregex.Options
	contains, excludes []term
	patterns           []pattern
}

type term struct {
	text    string
	folded  []byte // under ignore_case
	finding capability.Finding
}

type pattern struct {
	*pyregex.Regexp
	finding capability.Finding
}

func prepare(config jsonvalue.Value) (judge capability.Judge, err error) {
	m := &matcher{Options: pyregex.Options{IgnoreCase: config.Get("ignore_case").Bool(), WholeWords: config.Get("whole_words").Bool()}}
	if m.contains, err = each(config, "contains", m.terms("required_text_missing")); err != nil {
		return judge, err
	}
	if m.excludes, err = each(config, "excludes", m.terms("prohibited_text")); err != nil {
		return judge, err
	}
	if m.patterns, err = each(config, "matches", func(text string) (pattern, error) { return newPattern(text, m.Options) }); err != nil {
		return judge, err
	}
	if m.contains == nil && m.excludes == nil && m.patterns == nil {
		return judge, errors.New(`there is nothing to look for; give "contains", "excludes" or "matches"`)
	}
	// A pattern that backtracks does not look at the context.
	return capability.Judge{Call: m.check, Inline: m.patterns == nil}, nil
}

// each converts the strings of a list in the config.
func each[T any](config jsonvalue.Value, key string, convert func(string) (T, error)) (all []T, err error) {
	if config.Has(key) && config.Get(key).Len() == 0 {
		return nil, fmt.Errorf("%q is an empty list, which checks nothing", key)
	}
	for _, text := range capability.Texts(config.Get(key)) {
		if text == "" {
			return nil, fmt.Errorf("%q holds an empty string, which is found in any text", key)
		}
		one, err := convert(text)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// terms returns what makes the terms whose findings have the code.
func (m *matcher) terms(code string) func(string) (term, error) {
	return func(text string) (term, error) {
		t := term{text: text, finding: standardFinding(code, "term", text)}
		if !m.IgnoreCase {
			return t, nil
		}
		if !startsCharacter(text) {
			return t, fmt.Errorf("the term %+.80q starts with a combining character, and ignore_case finds only whole ones", text)
		}
		var f folding
		f.extend(text, len(text))
		t.folded = f.bytes
		return t, nil
	}
}

func newPattern(text string, options pyregex.Options) (pattern, error) {
	re, err := options.Compile(text)
	if err != nil {
		return pattern{}, fmt.Errorf("the pattern %.80q is invalid: %w", text, err)
	}
	return pattern{re, standardFinding("pattern_missing", "pattern", text)}, nil
}

// standardFinding returns a finding of openverify.text, in the words it is shown with.
func standardFinding(code, field, text string) capability.Finding {
	about := jsonvalue.Pair(field, jsonvalue.String(text))
	data := jsonvalue.Object(jsonvalue.Pair("code", jsonvalue.String(code)), about)
	message := finding.Describe(jsonvalue.Object(jsonvalue.Pair("structured_data", data)))
	return capability.Finding{Code: code, Message: message, Data: []jsonvalue.Member{about}}
}

func (m *matcher) check(ctx context.Context, value jsonvalue.Value, r *capability.Report) error {
	if value.Kind() == jsonvalue.KindNull {
		return errors.New("it is null, so there is no text to search")
	}
	s := newSearch(ctx, m.Options)
	defer s.release()
	s.require(value, m.contains, r)
	s.prohibit(value, m.excludes, r)
	s.match(value, m.patterns, r)
	return s.err
}
