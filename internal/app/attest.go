package app

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/openverify/openverify/internal/attest"
	"github.com/openverify/openverify/internal/checkfile"
	"github.com/openverify/openverify/internal/dataset"
	"github.com/openverify/openverify/internal/digest"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/textfile"
	"github.com/openverify/openverify/jsonvalue"
)

const maxKeyBytes = 1 << 20

// Digest returns the portable digest of the JSON document in a file, or in stdin
// for "-". That of a checks file is its definition's.
func (l Loader) Digest(ctx context.Context, name string) (digest.Digest, error) {
	file, err := readDocument(name, l.Stdin)
	if err != nil {
		return digest.Digest{}, err
	}
	if checkfile.Is(file) {
		graph, err := l.compile(ctx, file)
		if err != nil {
			return digest.Digest{}, err
		}
		return digest.Of(graph.Definition.Value), nil
	}
	document, err := file.JSON()
	return digest.Of(document), err
}

// readDocument reads a file that may be as large as a record, and as a shell saved it.
func readDocument(name string, stdin io.Reader) (textfile.File, error) {
	file, err := textfile.Read(name, stdin, protocol.MaxDocumentBytes)
	if err != nil {
		return file, err
	}
	return file.Decode()
}

// GenerateKey writes a new key pair to NAME.key and NAME.pub. It writes both or
// neither, and never replaces a file.
func GenerateKey(name string) (privateFile, publicFile string, err error) {
	private, public, err := attest.GenerateKey()
	if err != nil {
		return "", "", err
	}
	privateFile, publicFile = name+".key", name+".pub"
	if err := createKeyFile(privateFile, private, 0o600); err != nil {
		return "", "", err
	}
	if err := createKeyFile(publicFile, public, 0o644); err != nil {
		return "", "", errors.Join(err, os.Remove(privateFile))
	}
	return privateFile, publicFile, nil
}

func createKeyFile(name string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and a key is never overwritten; choose another name", name)
	}
	if err == nil {
		_, err = file.Write(data)
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
			err = errors.Join(err, os.Remove(name))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot save the key: %w", err)
	}
	return nil
}

// SigningKey reads a private key from a file, or from stdin for "-".
func SigningKey(name string, stdin io.Reader) (ed25519.PrivateKey, error) {
	return readKey(name, stdin, attest.ParsePrivateKey)
}

func readKey[Key any](name string, stdin io.Reader, parse func([]byte) (Key, error)) (key Key, err error) {
	file, err := textfile.Read(name, stdin, maxKeyBytes)
	if err != nil {
		return key, err
	}
	file, _ = file.Decode() // its error would quote the key, and what is not text is not PEM either
	if key, err = parse(file.Data); err != nil {
		return key, fmt.Errorf("cannot use %s: %w", file.Name, err)
	}
	return key, nil
}

// SignRecordFile returns the envelope for the record in a file, or in stdin for "-".
func SignRecordFile(key ed25519.PrivateKey, name string, stdin io.Reader) (jsonvalue.Value, error) {
	file, err := readDocument(name, stdin)
	if err != nil {
		return jsonvalue.Value{}, err
	}
	envelope, err := attest.SignRun(key, file.Data)
	return envelope, file.Blame(err)
}

// Verification says which attestation to verify, and what to demand of it. Each
// name is that of a file, and one of them may be "-".
type Verification struct {
	Envelope    string
	Keys        []string // any one of them may have signed
	Definition  string   // a graph, or ""
	Loader      Loader   // loads it
	Dataset     []string // of a batch, or none
	RequirePass bool
	Progress    Progress // through a file of records
}

// AgainstFile verifies the attestation against a file: a run's record, or a
// batch's records as JSON Lines.
func (v Verification) AgainstFile(name string, stdin io.Reader) (attest.Report, error) {
	if name != textfile.Stdin {
		// A bad signature ends the work before this file is read, and would hide a mistyped name.
		if _, err := os.Stat(name); err != nil {
			return attest.Report{}, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
		}
	}
	var file textfile.File
	report, err := v.against(stdin, attest.Evidence{
		Record: func() (_ []byte, err error) {
			if file, err = readDocument(name, stdin); err != nil {
				return nil, err
			}
			return file.Data, nil
		},
		Records: v.records(name, stdin),
	})
	return report, file.Blame(err)
}

func (v Verification) against(stdin io.Reader, evidence attest.Evidence) (attest.Report, error) {
	file, document, err := textfile.ReadJSON(v.Envelope, stdin)
	if err != nil {
		return attest.Report{}, err
	}
	envelope, err := attest.ParseEnvelope(document)
	if err != nil {
		return attest.Report{}, fmt.Errorf("cannot use %s: %w", file.Name, err)
	}
	keys := make([]ed25519.PublicKey, len(v.Keys))
	for i, name := range v.Keys {
		if keys[i], err = readKey(name, stdin, attest.ParsePublicKey); err != nil {
			return attest.Report{}, err
		}
	}
	demands, err := v.demands(stdin)
	if err != nil {
		return attest.Report{}, err
	}
	return attest.Verify(envelope, keys, evidence, demands)
}

func (v Verification) demands(stdin io.Reader) (demands attest.Demands, err error) {
	demands.Pass = v.RequirePass
	if v.Definition != "" {
		graph, err := v.Loader.Graph(context.Background(), v.Definition)
		if err != nil {
			return demands, err
		}
		demands.Definition = graph.Definition
	}
	if len(v.Dataset) > 0 {
		demands.DatasetDigest, err = dataset.Digest(v.Dataset, "", stdin)
	}
	return demands, err
}

// records yields each line of a file that is not blank, and reuses the slice.
func (v Verification) records(name string, stdin io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var done int64
		for line, err := range recordLines(name, stdin) {
			if err == nil && len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if !yield(line, err) {
				return
			}
			done++
			v.Progress.tell(done, 0)
		}
	}
}
