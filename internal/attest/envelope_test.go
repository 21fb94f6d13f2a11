package attest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

func TestSignedBytes(t *testing.T) {
	if got := string(signedBytes("http://example.com/HelloWorld", []byte("hello world"))); got != "DSSEv1 29 http://example.com/HelloWorld 11 hello world" {
		t.Errorf("got %q", got)
	}
}

func TestBase64(t *testing.T) {
	for _, text := range []string{"+/8=", "+/8", "-_8=", "-_8"} {
		if got, err := decodeBase64(text); err != nil || string(got) != "\xfb\xff" {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"+_8=", "+/9=", "+/8==", "!"} {
		if _, err := decodeBase64(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestEnvelopesAsOthersWriteThem(t *testing.T) {
	record := fixture("run.json")
	envelope := must(SignRun(testKey, record))
	parsed := must(ParseEnvelope(envelope))
	url := func(data []byte) jsonvalue.Value { return jsonvalue.String(base64.RawURLEncoding.EncodeToString(data)) }
	for name, e := range map[string]jsonvalue.Value{
		"the URL alphabet": set(envelope.With("payload", url(parsed.payload)), "/signatures/0/sig", url(parsed.signatures[0])),
		"no key id":        set(envelope, "/signatures/0/keyid", jsonvalue.Value{}),
		"a wrong key id":   set(envelope, "/signatures/0/keyid", jsonvalue.String(keyID(public(otherKey)[0]))),
		"an unknown field": envelope.With("note", jsonvalue.Null()),
		"more signatures": envelope.With("signatures", jsonvalue.Array(
			jsonvalue.MustParse(`{"sig":"!"}`), must(SignRun(otherKey, record)).At("/signatures/0"), envelope.At("/signatures/0"))),
	} {
		expect(t, name, verify(e, ofRun(record)))
	}
	for want, e := range map[string]jsonvalue.Value{
		"not a DSSE envelope": must(jsonvalue.Parse(record)),
		"not base64":          envelope.With("payload", jsonvalue.String("{}")),
		"limit of 64":         envelope.With("signatures", jsonvalue.Array(slices.Repeat([]jsonvalue.Value{envelope.At("/signatures/0")}, 65)...)),
	} {
		_, err := ParseEnvelope(e)
		expectError(t, err, want)
	}
}

func TestWithSecuresystemslib(t *testing.T) {
	python := testenv.Reference(t, "python")
	peer := func(stdin jsonvalue.Value, verb string, pem []byte, args ...string) (stdout []byte, exit int) {
		file := filepath.Join(t.TempDir(), "key.pem")
		if err := os.WriteFile(file, pem, 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.Command(python, append([]string{filepath.Join("testdata", "peer.py"), verb, file}, args...)...)
		command.Stdin, command.Stderr = bytes.NewReader(stdin.AppendJSON(nil)), t.Output()
		stdout, err := command.Output()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			return stdout, failure.ExitCode()
		}
		return must(stdout, err), 0
	}
	privatePEM, publicPEM, err := GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	key, record := must(ParsePublicKey(publicPEM)), fixture("run.json")
	ours := must(SignRun(must(ParsePrivateKey(privatePEM)), record))
	statement := payloadOf(ours)

	if payload, exit := peer(ours, "verify", publicPEM, keyID(key)); exit != 0 || string(payload) != statement.String() {
		t.Errorf("our envelope: exit %d with %s", exit, payload)
	}
	tampered := ours.With("payload", signed(set(statement, statusPointer, jsonvalue.String("PASS"))).Get("payload"))
	if _, exit := peer(tampered, "verify", publicPEM, keyID(key)); exit != 3 {
		t.Errorf("a tampered envelope: exit %d, want 3", exit)
	}
	theirs, _ := peer(statement, "sign", privatePEM)
	envelope := must(ParseEnvelope(must(jsonvalue.Parse(theirs))))
	expect(t, "their envelope", must(Verify(envelope, []ed25519.PublicKey{key}, ofRun(record), Demands{})))
}

func FuzzEnvelope(f *testing.F) {
	good := seal(testKey, "t", []byte("p"))
	f.Add(good.String())
	f.Fuzz(func(t *testing.T, text string) {
		document, _ := jsonvalue.Parse([]byte(text))
		if e, err := ParseEnvelope(document); err == nil && e.signer(public(testKey)) != nil && (e.payloadType != "t" || string(e.payload) != "p") {
			t.Errorf("%s counts as signed", text)
		}
	})
}
