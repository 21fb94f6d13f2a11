// Package dataset streams the rows of a dataset as the inputs of runs.
package dataset

import (
	"errors"
	"io"
	"io/fs"

	"github.com/openverify/openverify/jsonvalue"
)

// Input is a run input of the definition.
type Input struct {
	Name     string
	Schema   jsonvalue.Value
	Required bool
}

// Options say what to take from a dataset, and settle what would be detected.
type Options struct {
	Inputs                       []Input
	Map                          map[string]string // from an input to its column
	ID                           string
	Format                       string
	Encoding, Delimiter, Decimal string
	Stdin                        io.Reader
	Notice                       func(string)
}

// Row is one row, good or bad.
type Row struct {
	Number int64 // from 1
	Line   int
	ID     string
	Inputs jsonvalue.Value
	Size   int
	Err    error
}

// ErrNoRows ends a dataset that had no row.
var ErrNoRows = errors.New("no rows")

// Reader reads the rows of a dataset.
type Reader struct{}

// Open opens a dataset.
func Open(names []string, o Options) (*Reader, error) { return nil, errors.ErrUnsupported }

// Next returns the next row, or io.EOF.
func (r *Reader) Next() (Row, error) { return Row{}, errors.ErrUnsupported }

// Progress says how much has been read.
func (r *Reader) Progress() (done, total int64) { return 0, 0 }

// Digest identifies the data.
func (r *Reader) Digest() string { return "" }

// Reads reports whether a file is part of the dataset.
func (r *Reader) Reads(info fs.FileInfo) bool { return false }

// Close closes the open file.
func (r *Reader) Close() error { return nil }

// Digest identifies a dataset without reading its rows.
func Digest(names []string, format string, stdin io.Reader) (string, error) {
	return "", errors.ErrUnsupported
}
