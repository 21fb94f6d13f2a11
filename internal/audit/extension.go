package audit

import (
	"regexp"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

const (
	extensionNamespace = "urn:openverify:openverify:run"
	extensionVersion   = "1"
	inputsKeyPrefix    = "inputs-sha256:"
	hostInputPrefix    = "openverify:"
)

var planDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// extension is the data of our own extension on a record. It is zero unless the
// record has one in a version that this package knows.
type extension struct {
	data    jsonvalue.Value
	pointer string
}

func (e extension) known() bool { return !e.data.IsZero() }

// extensionsIn returns the indexes of the record's extensions in a namespace.
func (a *auditor) extensionsIn(namespace string) (indexes []int) {
	for i, e := range a.record.Get("extensions").Items() {
		if e.Get("namespace").Text() == namespace {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *auditor) findExtension() {
	indexes := a.extensionsIn(extensionNamespace)
	if len(indexes) == 0 {
		a.trusted("a stated status and the sequential order, since the record has no extension %s", extensionNamespace)
		return
	}
	for _, i := range indexes[1:] {
		a.find(CodeExtension, item("/extensions", i), "the record already has an extension %s", extensionNamespace)
	}
	first := a.record.Get("extensions").Index(indexes[0])
	if version := first.Get("version"); version.Text() != extensionVersion {
		a.trusted("the stated status, the sequential order and all else in %s, since its version %s is unknown", extensionNamespace, describe(version))
		return
	}
	a.extension = extension{data: first.Get("data"), pointer: item("/extensions", indexes[0]) + "/data"}
}

func (a *auditor) checkExtension() {
	if !a.extension.known() {
		return
	}
	a.checkOrder()
	data, pointer := a.extension.data, a.extension.pointer
	if !a.expectKind(pointer, data, jsonvalue.KindObject) {
		return
	}

	a.checked("the stated status")
	a.expect(CodeStatus, pointer+"/status", data.Get("status"), jsonvalue.String(a.report.Status), "recomputing it")
	a.checkSubjectKey(pointer+"/subject_key", data.Get("subject_key"))
	a.trusted("the plan digest, which covers what the host resolved")
	if !planDigest.MatchString(data.Get("plan_digest").Text()) {
		a.find(CodeExtension, pointer+"/plan_digest", `found %s where "sha256:" and 64 hex digits are due`, describe(data.Get("plan_digest")))
	}

	for key, value := range data.Members() {
		pointer := pointer + jsonvalue.Pointer(key)
		switch key {
		case "status", "subject_key", "plan_digest":
		case "supersedes":
			a.expectKind(pointer, value, jsonvalue.KindString)
			a.trusted("the run that this one supersedes")
		case "causes":
			a.checkCauses(pointer, value)
		case "discarded":
			a.checkDiscarded(pointer, value)
		default:
			a.trusted("%s, which is unknown", pointer)
		}
	}
}

// checkOrder reports only the first node out of place, since it shifts the rest.
// Missing and surplus records have findings of their own and are passed over.
func (a *auditor) checkOrder() {
	a.checked("the sequential order of the nodes")
	var previous *node
	for _, n := range a.graph.sequence {
		if !n.recorded() {
			continue
		}
		if previous != nil && n.listed < previous.listed {
			a.find(CodeOrder, n.pointer, "in the sequential order, node %q comes after %q", n.id, previous.id)
			return
		}
		previous = n
	}
}

func (a *auditor) checkSubjectKey(pointer string, key jsonvalue.Value) {
	if !a.expectKind(pointer, key, jsonvalue.KindString) {
		return
	}
	if !strings.HasPrefix(key.Text(), inputsKeyPrefix) {
		a.trusted("the subject key, which is free text")
		return
	}
	a.checked("the subject key, a digest of the run inputs")
	// What the host adds says nothing of the subject, and changes from run to run.
	var inputs []jsonvalue.Member
	for name, value := range a.record.Get("run_inputs").Members() {
		if !strings.HasPrefix(name, hostInputPrefix) {
			inputs = append(inputs, jsonvalue.Pair(name, value))
		}
	}
	if want := inputsKeyPrefix + digest(jsonvalue.Object(inputs...)); key.Text() != want {
		a.find(CodeExtension, pointer, "the run inputs in the record have the key %s", want)
	}
}

func (a *auditor) checkCauses(pointer string, causes jsonvalue.Value) {
	a.expectKind(pointer, causes, jsonvalue.KindObject)
	for id, text := range causes.Members() {
		pointer := pointer + jsonvalue.Pointer(id)
		a.expectNode(CodeExtension, pointer, id)
		a.expectKind(pointer, text, jsonvalue.KindString)
	}
}

func (a *auditor) checkDiscarded(pointer string, discarded jsonvalue.Value) {
	a.expectKind(pointer, discarded, jsonvalue.KindObject)
	for id, usage := range discarded.Members() {
		pointer := pointer + jsonvalue.Pointer(id)
		if n := a.expectNode(CodeExtension, pointer, id); n != nil && (n.outcome.ran() || !a.record.Has("cancellation")) {
			a.find(CodeExtension, pointer, "no cancellation threw away the work of node %q", id)
		}
		a.expectKind(pointer, usage, jsonvalue.KindObject)
		for dimension, amount := range usage.Members() {
			if faultIn("resource", amount) != nil {
				a.find(CodeExtension, pointer+jsonvalue.Pointer(dimension), "found %s where a measurement is due", describe(amount))
			}
		}
	}
}

func (a *auditor) expectKind(pointer string, value jsonvalue.Value, kind jsonvalue.Kind) bool {
	if value.Kind() != kind {
		a.find(CodeExtension, pointer, "found %s where a JSON %s is due", describe(value), kind)
	}
	return value.Kind() == kind
}
