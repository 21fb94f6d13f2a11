package history

import (
	"maps"
	"slices"
	"time"
)

// index answers queries about runs from memory. With each run it keeps a T, which
// holds or locates the record. The zero value is empty. The caller does the locking.
type index[T any] struct {
	runs []*indexed[T] // in the order they were stored
	byID map[string]*indexed[T]

	// These hold the latest run that gave a verdict.
	byInputs  map[planInputs]*Run
	bySubject map[definitionSubject]*Run
}

type indexed[T any] struct {
	Run
	content T
}

type planInputs struct {
	plan   string
	inputs [32]byte
}

type definitionSubject struct{ definition, subject string }

// add passes over a run whose id is taken.
func (x *index[T]) add(r Run, content T) {
	if x.byID == nil {
		x.byID, x.byInputs, x.bySubject = map[string]*indexed[T]{}, map[planInputs]*Run{}, map[definitionSubject]*Run{}
	}
	if x.byID[r.ID] != nil {
		return
	}
	r.StartedAt = storedTime(r.StartedAt)
	item := &indexed[T]{r, content}
	x.runs, x.byID[r.ID] = append(x.runs, item), item
	if slices.Contains(verdicts, r.Status) {
		keepLatest(x.byInputs, planInputs{r.PlanDigest, r.InputsDigest}, &item.Run)
		keepLatest(x.bySubject, definitionSubject{r.DefinitionID, r.SubjectKey}, &item.Run)
	}
}

// keepLatest must be given runs in the order they were stored.
func keepLatest[K comparable](latest map[K]*Run, key K, r *Run) {
	if old := latest[key]; old == nil || !r.StartedAt.Before(old.StartedAt) {
		latest[key] = r
	}
}

func (x *index[T]) find(id string) (*indexed[T], error) {
	if item := x.byID[id]; item != nil {
		return item, nil
	}
	id, err := resolve("run", id, maps.Keys(x.byID))
	return x.byID[id], err
}

func (x *index[T]) list(f Filter) []Run {
	var matches []*Run
	for _, item := range x.runs {
		if f.allowsRun(&item.Run) {
			matches = append(matches, &item.Run)
		}
	}
	var runs []Run
	for _, r := range arrange(f, matches, func(r *Run) time.Time { return r.StartedAt }) {
		runs = append(runs, *r)
	}
	return runs
}

func (x *index[T]) judged(planDigest string, inputs [][32]byte) []Run {
	runs := make([]Run, len(inputs))
	for i, digest := range inputs {
		if r := x.byInputs[planInputs{planDigest, digest}]; r != nil && planDigest != "" {
			runs[i] = *r
		}
	}
	return runs
}

func (x *index[T]) lastChecked(definitionID, planDigest string, subjectKeys []string) []time.Time {
	times := make([]time.Time, len(subjectKeys))
	for i, key := range subjectKeys {
		if r := x.bySubject[definitionSubject{definitionID, key}]; r != nil && r.PlanDigest == planDigest {
			times[i] = r.StartedAt
		}
	}
	return times
}
