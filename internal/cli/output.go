package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// An outputFile is the file of --output. It is emptied before the run, so that
// whatever becomes of this run, an earlier one's pass cannot be read as its
// result. A nil outputFile does nothing.
type outputFile struct {
	file           *os.File
	created, saved bool
}

// claimOutput empties or creates the file, unless it is one that the run reads.
func claimOutput(name string, read []string) (*outputFile, error) {
	if name == "" {
		return nil, nil
	}
	info, err := os.Stat(name)
	created := errors.Is(err, fs.ErrNotExist)
	for _, other := range read {
		otherInfo, otherErr := os.Stat(other)
		if other == "-" {
			otherInfo, otherErr = os.Stdin.Stat()
		}
		if err == nil && otherErr == nil && info.Mode().IsRegular() && os.SameFile(info, otherInfo) {
			return nil, fmt.Errorf("--output %s would overwrite a file that this run reads", name)
		}
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		retireRecord(name)
		return nil, fmt.Errorf("cannot save the record: %w", err)
	}
	return &outputFile{file: file, created: created}, nil
}

func (o *outputFile) save(record []byte) error {
	if o == nil {
		return nil
	}
	_, err := o.file.Write(record)
	if err = errors.Join(err, o.file.Close()); err != nil {
		return fmt.Errorf("cannot save the record: %w", err)
	}
	o.saved = true
	return nil
}

// abandon leaves no new, empty file behind a run that gave no record.
func (o *outputFile) abandon() {
	if o != nil && !o.saved {
		_ = o.file.Close()
		if o.created {
			_ = os.Remove(o.file.Name())
		}
	}
}

// retireRecord empties the file if it holds a record, for a run that is refused
// before its arguments can be trusted. Any other file is left alone.
func retireRecord(name string) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(name)
	if err != nil {
		return
	}
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	_ = file.Close()
	if bytes.HasPrefix(start, []byte(`{"admission":{"outcome":`)) && os.Truncate(name, 0) != nil {
		_ = os.Remove(name)
	}
}

// outputNamedIn finds the value of --output in arguments that did not parse.
func outputNamedIn(args []string) (name string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if len(flag) < len("--ou") || !strings.HasPrefix("--output", flag) {
			continue
		}
		if name = value; !joined && i+1 < len(args) {
			name = args[i+1]
		}
	}
	return name
}
