package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/textfile"
)

// The file of --output is handled in three steps. A record that it holds is
// retired first, so that whatever becomes of this run, an earlier pass cannot be
// read as its result. Just before the run, it is checked that the file can be
// written. Anything else in it stays until there is a new record to put there.

// refuseOverwrite refuses an output file that is one of those that the run reads.
func refuseOverwrite(output string, read []string) error {
	info, err := os.Stat(output)
	isOutput := func(name string) bool {
		other, err := os.Stat(name)
		if name == textfile.Stdin {
			other, err = os.Stdin.Stat()
		}
		return err == nil && os.SameFile(info, other)
	}
	if err == nil && info.Mode().IsRegular() && slices.ContainsFunc(read, isOutput) {
		return fmt.Errorf("saving to %s would overwrite a file that this run reads", output)
	}
	return nil
}

// retireRecord empties the file if it holds a run's record, however it was
// formatted or encoded since.
func retireRecord(name string) error {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || name == textfile.Stdin {
		return nil //nolint:nilerr // What is not there holds no record.
	}
	file, _ := textfile.Read(name, nil, protocol.MaxDocumentBytes)
	file, _ = file.Decode() // what cannot be read as text is no record either
	if !bytes.HasPrefix(bytes.TrimSpace(file.Data), []byte("{")) || !bytes.Contains(file.Data, []byte(`"final_results"`)) {
		return nil
	}
	if bytes.Contains(bytes.TrimSpace(file.Data), []byte("}\n{")) {
		return nil // it is an export or a history, and no run's own output
	}
	if err := os.Truncate(name, 0); err != nil {
		return fmt.Errorf("cannot clear the earlier record: %w", err)
	}
	return nil
}

// checkWritable finds out, before any work is paid for, whether its record can be saved.
func checkWritable(name string) error {
	info, err := os.Lstat(name)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // opening a pipe or a device has effects of its own
	}
	missing := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		if err = file.Close(); missing {
			err = os.Remove(name)
		}
	}
	return savingError(err)
}

func saveRecord(name string, record []byte) error {
	return savingError(os.WriteFile(name, record, 0o666))
}

func savingError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot save the result: %w", err)
	}
	return nil
}

// retireResults retires what an earlier command left in the files that are named
// by arguments that did not parse.
func (s *session) retireResults(command string, args []string) error {
	if command != "run" && command != "batch" {
		return nil
	}
	_, junit, _ := strings.Cut(valueIn(args, "--report"), "=")
	files := batchFiles{output: valueIn(args, "--output"), junitName: junit}
	// Any other argument may be a file that was to be read.
	others := slices.Clone(args)
	if i := slices.Index(others, "--output"); i >= 0 {
		others = slices.Delete(others, i, min(i+2, len(others)))
	} else if i := slices.Index(others, files.output); i >= 0 {
		others = slices.Delete(others, i, i+1)
	}
	others = append(others, s.storeFiles(valueIn(args, "--store"), valueIn(args, "--config"))...)
	switch {
	case files.refuseOverwrite(others) != nil:
		return nil //nolint:nilerr // The mistake in the arguments is what gets reported.
	case command == "run":
		return retireRecord(files.output)
	}
	return files.retire(nil)
}

// valueIn finds the value of a flag, which may be abbreviated.
func valueIn(args []string, name string) (value string) {
	for i, arg := range args {
		flag, joined, isJoined := strings.Cut(arg, "=")
		if len(flag) < len("--ou") || !strings.HasPrefix(name, flag) {
			continue
		}
		if value = joined; !isJoined && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}
