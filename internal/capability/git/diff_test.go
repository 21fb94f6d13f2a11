package git

import (
	"reflect"
	"strings"
	"testing"
)

const sampleDiff = ":100644 100644 1 0 M\x00touched\x00:100644 100644 1 2 R090\x00a b\x00é\x00\x00" +
	"diff --git a/a b \"b/\\303\\251\"\n--- a/a b\t\n+++ \"b/\\303\\251\"\n" +
	"@@ -3 +2,0 @@ f @@ +7\n-diff --git a/x b/x\n@@ -9,0 +9 @@\n+@@ -1 +1 @@\n\\ No newline at end of file\n"

func TestParseDiff(t *testing.T) {
	want := []change{{status: "R090", oldFile: "a b", file: "é", blob: "2", hunks: []hunk{{2, 0}, {9, 1}}}}
	if got, _, err := parseDiff(sampleDiff); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{":1 M\x00a\x00", sampleDiff + "diff --git a/x b/x\n", sampleDiff + "@@ -1 +x @@\n", ":0 0 0 0 U\x00a\x00"} {
		if _, _, err := parseDiff(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzParseDiff(f *testing.F) {
	for _, seed := range []string{"", sampleDiff, sampleDiff[:70], ":1 1 1 1 T\x00a\x00\x00diff --git a/a b/a\nBinary files a\ndiff --git a/a b/a\n@@ -0,0 +1 @@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, out string) {
		changes, patch, err := parseDiff(out)
		hunks := 0
		for _, c := range changes {
			hunks += len(c.hunks)
		}
		// A name with a newline is quoted, so only a hunk's line starts like this.
		if err == nil && hunks != strings.Count(patch, "\n@@") {
			t.Errorf("%d hunks were read from %q", hunks, patch)
		}
	})
}
