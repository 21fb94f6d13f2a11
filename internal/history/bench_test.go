//go:build unix

package history

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/protocol"
)

var benchRuns = flag.Int("runs", 100_000, "how many runs the large store of the benchmarks has")

// filler makes a batch from real records, faster than the engine would.
type filler struct {
	samples []Entry
	named   bool
	n       int
}

func newFiller(t testing.TB, named bool) *filler {
	f := &filler{named: named}
	for n := range 1000 {
		e, _ := textRun(t, n, "")
		f.samples = append(f.samples, e)
	}
	return f
}

func (f *filler) id(n int) string { return fmt.Sprintf("01a2ac90-1880-72db-a0e9-%012x", n) }

func (f *filler) inputs(n int) [32]byte { return sha256.Sum256(fmt.Append(nil, n)) }

func (f *filler) subject(n int) string {
	if digest := f.inputs(n); !f.named {
		return protocol.InputsKey(digest[:])
	}
	return fmt.Sprint("row-", n)
}

func (f *filler) next() Write {
	w := Write{BatchID: "b", Runs: f.samples}
	if f.n == 0 {
		w.Start = &Batch{ID: "b"}
	}
	for i := range w.Runs {
		e := &w.Runs[i]
		e.ID, e.InputsDigest, e.SubjectKey, e.StartedAt = f.id(f.n+i), f.inputs(f.n+i), f.subject(f.n+i), epoch.Add(time.Duration(f.n+i)*100*time.Microsecond)
	}
	w.Rows = rowsFor(f.n+1, w.Runs...)
	f.n += len(w.Runs)
	return w
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure reports CPU time, which a busy machine or a slow disk does not distort.
func measure(b *testing.B, name string, items int, do func()) {
	b.Run(name, func(b *testing.B) {
		before := cpuTime()
		for b.Loop() {
			do()
		}
		b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N*items), "cpu-µs/item")
	})
}

func BenchmarkSQLite(b *testing.B) {
	for _, named := range []bool{true, false} {
		for _, size := range []int{1000, *benchRuns} {
			b.Run(fmt.Sprintf("named=%t/runs=%d", named, size), func(b *testing.B) { benchmarkStore(b, tempPath(b, "h.db"), named, size) })
		}
	}
}

func benchmarkStore(b *testing.B, location string, named bool, size int) {
	s, f, ctx := openAt(b, location, Options{}), newFiller(b, named), b.Context()
	for f.n < size {
		add(b, s, f.next())
	}
	measure(b, "list subject mid-batch", 1, func() { all(b, s.Runs(ctx, Filter{Limit: 20, SubjectKey: f.subject(0)})) })
	ok(b, s.Close())
	s = openAt(b, location, Options{})

	for _, c := range listings(f.subject(size / 2)) {
		measure(b, "list "+c.name, 1, func() { all(b, s.Runs(ctx, c.filter)) })
	}
	n := 0
	measure(b, "show", 1, func() {
		n = (n + 7919) % size
		_, _, err := s.Run(ctx, f.id(n))
		ok(b, err)
	})
	var inputs [][32]byte
	var subjects []string
	for n := 0; n < size; n += size / 1000 {
		inputs, subjects = append(inputs, f.inputs(n)), append(subjects, f.subject(n))
	}
	measure(b, "judged", len(inputs), func() { must(s.Judged(ctx, f.samples[0].PlanDigest, inputs)) })
	measure(b, "last checked", len(subjects), func() { must(s.LastChecked(ctx, "text", "", subjects)) })
	measure(b, "append", 1000, func() { add(b, s, f.next()) })
	ok(b, s.Close())
	measure(b, "open append close", 1, func() {
		s, e := must(Open(ctx, location, Options{})), f.samples[0]
		e.ID, f.n = f.id(f.n), f.n+1
		add(b, s, runs(e))
		ok(b, s.Close())
	})
}
