package history

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

func TestGroupCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var commits []string
		outcome := make(chan error)
		g := group{commit: func(_ context.Context, requests []*request) error {
			var ids []string
			for _, r := range requests {
				ids = append(ids, r.Runs[0].ID)
			}
			commits = append(commits, strings.Join(ids, " "))
			return <-outcome
		}}
		send := func(ctx context.Context, id string) chan error {
			answer := make(chan error, 1)
			go func() {
				_, err := g.append(ctx, runs(pass(id)))
				answer <- err
			}()
			synctest.Wait()
			return answer
		}
		impatient, cancel := context.WithCancel(t.Context())
		a, b, c, d := send(t.Context(), "a"), send(t.Context(), "b"), send(impatient, "c"), send(t.Context(), "d")
		cancel()
		is(t, <-c, context.Canceled)
		equal(t, len(a), 0) // nobody is answered before the commit

		outcome <- nil
		ok(t, <-a)
		failure := errors.New("no disk")
		outcome <- failure
		is(t, <-b, failure)
		is(t, <-d, failure)
		g.close()
		equal(t, commits, []string{"a", "b d"})
	})
}
