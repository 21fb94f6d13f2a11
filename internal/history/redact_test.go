package history

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"a/b@c:d.db":                   "a/b@c:d.db",
		"postgres://u@h:5432/d":        "postgres://u@h:5432/d",
		"postgres://u:pw@h:5432/d":     "postgres://u:xxxxx@h:5432/d",
		"postgres://u:a/b?c#d@e%z@h/d": "postgres://u:xxxxx@h/d",
		"postgres://u:a://b@h/d":       "postgres://u:xxxxx@h/d",
		"postgres:/u:a://b@h/d":        "postgres:xxxxx@h/d",
		"mysql://u:pw@h":               "mysql://u:xxxxx@h",
		"host=h password = 'a b'":      "host=h password =xxxxx",

		"postgres://h/d?password=a&b&sslmode=disable&sslpassword=c": "postgres://h/d?password=xxxxx&sslmode=disable&sslpassword=xxxxx",
		"postgres://h/d?%70a%73sword=pw":                            "postgres://h/d?%70a%73sword=xxxxx",
		"postgres://h:1/d?password=a@b":                             "postgres://h:xxxxx",
	} {
		equal(t, Redact(location), want)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("a/b", "@?#")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "\x01\x02"
		locations := []string{"postgres://u:" + before + secret + after + "@h/d"}
		if !strings.Contains(before, "&") {
			locations = append(locations, "postgres://h:1/d?password="+before+secret+after)
		}
		for _, location := range locations {
			if shown := Redact(location); strings.Contains(shown, secret) && !strings.Contains(before+after, secret) {
				t.Fatalf("%q is shown as %q", location, shown)
			}
		}
	})
}
