package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/openverify/openverify/internal/process"
	"github.com/openverify/openverify/internal/roots"
)

// content describes a file of any size without holding it.
type content struct {
	sha256 string // "" if there is no regular file
	lines  int    // each ended by LF, CRLF or CR
	hasNUL bool
}

func measure(ctx context.Context, from io.Reader) (c content, err error) {
	hash, buffer, last := sha256.New(), make([]byte, 32<<10), byte('\n')
	for err == nil {
		var n int
		if n, err = from.Read(buffer); ctx.Err() != nil {
			return content{}, context.Cause(ctx)
		}
		hash.Write(buffer[:n])
		c.hasNUL = c.hasNUL || bytes.IndexByte(buffer[:n], 0) >= 0
		for _, b := range buffer[:n] {
			if last == '\n' || last == '\r' && b != '\n' {
				c.lines++
			}
			last = b
		}
	}
	if !errors.Is(err, io.EOF) {
		return content{}, err
	}
	c.sha256 = hex.EncodeToString(hash.Sum(nil))
	return c, nil
}

// working measures files of the work tree. A deleted file, a submodule, and a
// symlink that dangles or leaves the roots have no content.
func (g *repo) working(ctx context.Context, r *roots.Set, names []string) (map[string]content, error) {
	contents := make(map[string]content, len(names))
	for _, name := range names {
		_, f, err := r.OpenFile(roots.Join(g.dir, name))
		if err == nil {
			contents[name], err = measure(ctx, f)
			f.Close()
		}
		if err != nil && !roots.Missing(err) && !errors.Is(err, roots.ErrNotFile) && !errors.Is(err, roots.ErrOutside) {
			return nil, err
		}
	}
	return contents, nil
}

// stored measures the new side of staged changes. A submodule has no content.
func (g *repo) stored(ctx context.Context, changes []change) (map[string]content, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var ids strings.Builder
	for _, c := range changes {
		ids.WriteString(c.blob + "\n")
	}
	cmd := g.command("cat-file", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(ids.String())
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	group, err := process.Start(cmd)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, group.Kill)
	defer func() {
		stop()
		group.Kill()
		_ = cmd.Wait() // a failure shows as output that is cut short
	}()

	contents, answers := map[string]content{}, bufio.NewReader(stdout)
	for _, c := range changes {
		header, err := answers.ReadString('\n')
		if strings.HasSuffix(header, " missing\n") {
			continue
		}
		var size int64
		if err == nil {
			_, err = fmt.Sscan(header, &size)
		}
		if err == nil {
			contents[c.file], err = measure(ctx, io.LimitReader(answers, size))
		}
		if err == nil {
			_, err = answers.Discard(1)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the staged %q: %w", c.file, err)
		}
	}
	return contents, nil
}
