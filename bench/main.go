//go:build unix

// Bench prints the CPU time of openverify beside the Python reference's, both
// measured now, on this machine, doing the same job. Run it with "make bench".
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/openverify/openverify/internal/report"
)

const rounds = 5

// A comparison is one job, with how many times less CPU it should take us.
type comparison struct {
	job             string
	target          float64
	ours, reference func() time.Duration
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: bench OUR_BIN_FOLDER REFERENCE_BIN_FOLDER")
	}
	b := bench{ourBin: must(filepath.Abs(os.Args[1])), referenceBin: must(filepath.Abs(os.Args[2])), dir: must(os.MkdirTemp("", "bench"))}
	defer os.RemoveAll(b.dir)

	var rows [][]string
	for _, c := range b.comparisons() {
		log.Printf("measuring: %s", c.job)
		// Taking turns lets both sides meet the same changes in the machine's speed.
		var theirTimes, ourTimes []time.Duration
		for range rounds {
			theirTimes, ourTimes = append(theirTimes, c.reference()), append(ourTimes, c.ours())
		}
		reference, ours := middle(theirTimes), middle(ourTimes)
		ratio, verdict := float64(reference)/float64(ours), "met"
		if ratio < c.target {
			verdict = "MISSED"
		}
		rows = append(rows, []string{c.job, short(reference), short(ours), fmt.Sprintf("%.0f", ratio), fmt.Sprintf("%.0f, %s", c.target, verdict)})
	}
	fmt.Printf("\nCPU time, median. %s, %s/%s, %d cores.\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Print(report.Table([]string{"JOB", "REFERENCE", "OURS", "TIMES LESS", "TARGET"}, rows))
}

func short(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%.1f µs", d.Seconds()*1e6)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
