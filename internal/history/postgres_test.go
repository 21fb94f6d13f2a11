//go:build unix

package history

import (
	"testing"

	"github.com/openverify/openverify/internal/testenv"
)

func TestPostgres(t *testing.T) {
	server := testenv.StartPostgres(t)
	t.Run("contract", func(t *testing.T) {
		runContract(t, true, func(t *testing.T) string { return server.NewSchema(t) })
	})
}
