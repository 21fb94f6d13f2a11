package ledger

import (
	"fmt"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/jsonvalue"
)

// Checks is how each check of a run came out. It never changes once made, and
// many runs share one.
type Checks struct {
	Outcomes []Outcome // in the order of the run
	Failed   []string  // the ids of those that are part of why the run failed
	Warned   []string

	// Stored is all of the above as a history keeps it, which is for good:
	// {"checks": {ID: STATUS}, "failed": [ID], "warnings": [ID]}
	Stored string
}

// Outcome is the status of one check.
type Outcome struct {
	ID     string
	Status engine.Status
}

// None is the checks of a row that could not be run.
var None = &Checks{}

// ChecksOf returns how the checks of a run came out.
func ChecksOf(t *engine.Trace) *Checks {
	var c Checks
	var statuses []jsonvalue.Member
	for n := range t.Checks {
		c.Outcomes = append(c.Outcomes, Outcome{n.ID, n.Effective})
		statuses = append(statuses, jsonvalue.Pair(n.ID, jsonvalue.String(string(n.Effective))))
		if failed(&n) {
			c.Failed = append(c.Failed, n.ID)
		}
		if n.Warned {
			c.Warned = append(c.Warned, n.ID)
		}
	}
	c.Stored = jsonvalue.Object(
		jsonvalue.Pair("checks", jsonvalue.Object(statuses...)),
		jsonvalue.Pair("failed", jsonvalue.Strings(c.Failed...)),
		jsonvalue.Pair("warnings", jsonvalue.Strings(c.Warned...))).String()
	return &c
}

func failed(n *engine.Node) bool { return n.Blamed && n.Status == engine.Fail }

// ParseChecks reads [Checks.Stored].
func ParseChecks(stored string) (*Checks, error) {
	if stored == "" {
		return None, nil
	}
	v, err := jsonvalue.Parse([]byte(stored))
	if err != nil {
		return nil, fmt.Errorf("the history is damaged: the checks of a row cannot be read: %w", err)
	}
	c := &Checks{Failed: capability.Texts(v.Get("failed")), Warned: capability.Texts(v.Get("warnings")), Stored: stored}
	for id, status := range v.Get("checks").Members() {
		c.Outcomes = append(c.Outcomes, Outcome{id, engine.Status(status.Text())})
	}
	return c, nil
}

// A Cache makes each [Checks] of one plan once. The zero value is ready to use,
// by one goroutine.
type Cache struct {
	known map[string]*Checks
	key   []byte
}

// maxCached keeps memory flat for a plan whose checks come out in very many ways.
const maxCached = 1024

// Of is [ChecksOf].
func (c *Cache) Of(t *engine.Trace) *Checks {
	c.key = c.key[:0]
	for n := range t.Checks {
		mark := byte(' ')
		if failed(&n) {
			mark = '!'
		} else if n.Warned {
			mark = '?'
		}
		c.key = append(append(c.key, n.Effective...), mark)
	}
	if known := c.known[string(c.key)]; known != nil {
		return known
	}
	return c.keep(string(c.key), ChecksOf(t))
}

// Parse is [ParseChecks].
func (c *Cache) Parse(stored string) (*Checks, error) {
	if known := c.known[stored]; known != nil {
		return known, nil
	}
	checks, err := ParseChecks(stored)
	return c.keep(stored, checks), err
}

func (c *Cache) keep(key string, checks *Checks) *Checks {
	if c.known == nil || len(c.known) == maxCached {
		c.known = map[string]*Checks{}
	}
	c.known[key] = checks
	return checks
}
