package protocol

import (
	"math"
	"slices"
)

// The objects of the wire. Fields are listed in the order in which they are
// checked, and that order decides which fault a document with several gets.
// The files under schemas/ are written from this table.

var (
	text       = &shape{form: formText}
	anyText    = &shape{form: formAnyText}
	boolean    = &shape{form: formBool}
	integer    = &shape{form: formInteger}
	fraction   = &shape{form: formNumber, maximum: 1}
	amount     = &shape{form: formNumber, maximum: math.Inf(1)}
	open       = &shape{form: formOpen}
	openObject = &shape{form: formOpenObject}
	schema     = &shape{form: formSchema}

	marker   = field{"protocol", required, enum(Marker)}
	nodeKind = enum(Derive, Evaluate, Control, Aggregate)
)

func enum(words ...string) *shape { return &shape{form: formEnum, words: words} }
func listOf(item *shape) *shape   { return &shape{form: formList, item: item} }
func mapOf(item *shape) *shape    { return &shape{form: formMap, item: item} }
func byName(item *shape) *shape   { return &shape{form: formMap, item: item, anyKey: true} }

func object(name, doc string, rule func(*loader, value) *Fault, fields ...field) *shape {
	return &shape{name: name, doc: doc, rule: rule, fields: fields}
}

// annotated is an object that also takes metadata and extensions.
func annotated(name, doc string, rule func(*loader, value) *Fault, fields ...field) *shape {
	return object(name, doc, rule, append(fields,
		field{"metadata", optional, openObject},
		field{"extensions", optional, listOf(extension)})...)
}

var extension = object("Extension", "Data that the protocol does not define. A consumer must refuse a required one that it lacks.", checkExtension,
	field{"namespace", required, namespace},
	field{"version", required, text},
	field{"required", required, boolean},
	field{"data", required, open})

var artifactRef = annotated("ArtifactRef", "Names something outside the record. The locator is never fetched.", nil,
	field{"id", required, text},
	field{"type", required, text},
	field{"locator", required, open},
	field{"schema_id", nullable, text})

var evidence = annotated("Evidence", "One thing that supports a Result.", checkEvidence,
	field{"id", nullable, text},
	field{"message", nullable, text},
	field{"artifact_ref", nullable, artifactRef},
	field{"locator", nullable, open},
	field{"structured_data", nullable, open})

var measurement = object("Measurement", "An amount of one resource.", checkMeasurement,
	field{"unit", required, text},
	field{"kind", required, enum("EXACT", "ESTIMATED", "RANGE", "UNKNOWN")},
	field{"value", nullable, amount},
	field{"minimum", nullable, amount},
	field{"maximum", nullable, amount})

var usage = mapOf(measurement)

var resourceDimension = annotated("ResourceDimension", "A resource that can be measured.", nil,
	field{"id", required, text},
	field{"unit", required, text},
	field{"description", required, text})

var severityDomain = object("SeverityDomain", "A set of severity labels, ordered by rank.", checkSeverityDomain,
	field{"id", required, text},
	field{"levels", required, listOf(object("SeverityLevel", "One label. A higher rank is worse.", nil,
		field{"label", required, text},
		field{"rank", required, integer}))})

var operation = object("OperationRequirement", "The capability that a node or a policy needs.", nil,
	field{"capability_id", required, dottedName},
	field{"capability_version", required, text})

var providerBinding = object("ProviderBinding", "The provider that supplied a capability.", nil,
	field{"provider_id", required, dottedName},
	field{"provider_version", required, text},
	field{"capability_id", required, dottedName},
	field{"capability_version", required, text})

var result = annotated("Result", "What became of one evaluation.", checkResult, marker,
	field{"disposition", required, enum("EXECUTED", "SKIPPED", "DEFERRED", "CANCELLED")},
	field{"execution_outcome", nullable, enum("SUCCESS", "ERROR")},
	field{"applicability", nullable, enum("APPLICABLE", "NOT_APPLICABLE")},
	field{"determination", nullable, enum("KNOWN", "UNKNOWN")},
	field{"judgment", optional, open},
	field{"verdict", nullable, enum("PASS", "FAIL")},
	field{"score", nullable, fraction},
	field{"severity", nullable, object("Severity", "A label from a severity domain.", nil,
		field{"domain", required, text},
		field{"label", required, text})},
	field{"evidence", defaulted, listOf(evidence)},
	field{"output", optional, open},
	field{"usage", defaulted, usage})

var decisionKinds = []string{"CONTINUE", "STOP_SUCCESS", "STOP_FAILURE", "ROUTE", "RETRY", "DEFER"}

var decision = annotated("Decision", "How a control node steers the run. It is never a verdict.", checkDecision, marker,
	field{"kind", required, enum(decisionKinds...)},
	field{"destination", nullable, text},
	field{"reason", nullable, text})

var constantSource = object("ConstantSource", "A value written in the definition.", nil,
	field{"kind", required, enum(FromConstant)},
	field{"value", required, open})

var sources = []*shape{
	constantSource,
	object("RunInputSource", "One of the run's inputs.", nil,
		field{"kind", required, enum(FromRunInput)},
		field{"name", required, text}),
	object("ExternalSource", "A reference, which is itself the value.", nil,
		field{"kind", required, enum(FromReference)},
		field{"reference", required, artifactRef}),
	object("UpstreamSource", "An output of an earlier node.", nil,
		field{"kind", required, enum(FromUpstream)},
		field{"node_id", required, text},
		field{"output", required, text}),
}

var valueSource = &shape{
	form: formUnion, name: "ValueSource", choices: sources,
	doc: "a source, whose kind is CONSTANT, RUN_INPUT, EXTERNAL_REFERENCE or UPSTREAM_OUTPUT",
	choose: func(v value) *shape {
		kind := v.Get("kind").Text()
		if i := slices.IndexFunc(sources, func(s *shape) bool { return s.fields[0].shape.words[0] == kind }); i >= 0 {
			return sources[i]
		}
		return nil
	},
}

var inputPort = object("InputPort", "A named, typed input, and what to do when it has no value.", checkInputPort,
	field{"name", required, text},
	field{"schema", required, schema},
	field{"required", required, boolean},
	field{"on_unavailable", required, enum("BLOCK", "OMIT", "DEFAULT")},
	field{"default", optional, constantSource})

var outputPort = object("OutputPort", "A named, typed output.", checkOutputPort,
	field{"name", required, text},
	field{"schema", required, schema},
	field{"role", required, enum(RoleInformation, RoleResult, RoleDecision)})

var node = annotated("Node", "One step of a graph.", nil,
	field{"id", required, text},
	field{"kind", required, nodeKind},
	field{"operation", required, operation},
	field{"inputs", required, listOf(inputPort)},
	field{"outputs", required, listOf(outputPort)},
	field{"bindings", required, mapOf(valueSource)},
	field{"aggregate_inputs", defaulted, listOf(text)},
	field{"config", defaulted, openObject},
	field{"config_schema", optional, schema},
	field{"resource_estimate", defaulted, usage})

var edge = object("Edge", "Orders two nodes. It carries no data.", nil,
	field{"from_node", required, text},
	field{"to_node", required, text},
	field{"guard", nullable, object("Guard", "Holds when the source has this value at this JSON Pointer.", nil,
		field{"source", required, valueSource},
		field{"pointer", required, anyText},
		field{"value", required, open})})

var graph = object("Graph", "Nodes and the edges that order them.", (*loader).loadGraph,
	field{"nodes", required, listOf(node)},
	field{"edges", defaulted, listOf(edge)},
	field{"features", defaulted, listOf(enum("CYCLES", "DYNAMIC_EXPANSION"))})

func policy(name, doc string, rule func(*loader, value) *Fault, builtIn ...field) *shape {
	return object(name, doc, rule, append([]field{
		{"operation", optional, operation},
		{"config", defaulted, openObject},
		{"config_schema", optional, schema},
		{"inputs", defaulted, listOf(inputPort)},
		{"bindings", defaulted, mapOf(valueSource)},
	}, builtIn...)...)
}

var executionPolicy = object("ExecutionPolicy", "What is decided before the graph runs.", nil,
	field{"activation", required, policy("ActivationPolicy", "Whether there is an occasion to run.", checkPolicy,
		field{"executor_ref", optional, text})},
	field{"selection", required, policy("SelectionPolicy", "Whether the subject is picked.", checkPolicy,
		field{"executor_ref", optional, text})},
	field{"admission", required, policy("AdmissionPolicy", "Whether the run goes ahead, is skipped or is deferred.", checkAdmissionPolicy,
		field{"strategy", optional, text},
		field{"probability", nullable, fraction})})

var definition = annotated("VerificationDefinition", "What to check, and how.", (*loader).loadDefinition, marker,
	field{"id", required, text},
	field{"version", required, text},
	field{"subject", required, artifactRef},
	field{"criterion", required, annotated("Criterion", "What the subject should satisfy, in words.", nil,
		field{"id", required, text},
		field{"description", required, text})},
	field{"judgment_schema", required, schema},
	field{"run_inputs", required, listOf(inputPort)},
	field{"satisfaction_mapping", nullable, openObject},
	field{"graph", required, graph},
	field{"execution_policy", required, executionPolicy})

var activation = object("Activation", "The answer of an activation policy.", nil,
	field{"outcome", required, enum("ACTIVATE", "DO_NOT_ACTIVATE")},
	field{"reason", required, text})

var selection = object("Selection", "The answer of a selection policy.", checkSelection,
	field{"subjects", required, listOf(artifactRef)},
	field{"reason", required, text})

var admission = object("Admission", "The answer of an admission policy.", nil,
	field{"outcome", required, enum("RUN", "SKIP", "DEFER")},
	field{"reason", required, text})

// policyOutcomes is in the order of PolicyRoles.
var policyOutcomes = []*shape{activation, selection, admission}

func choosePolicyOutcome(v value) *shape {
	switch {
	case v.Has("subjects"):
		return selection
	case slices.Contains(activation.fields[0].shape.words, v.Get("outcome").Text()):
		return activation
	}
	return admission
}

var inputResolution = object("InputResolution", "Where one input came from, or why it had no value.", checkInputResolution,
	field{"status", required, enum(Available, Absent, ProducerNotExecuted, ProducerError, OutputMissing, Invalid)},
	field{"used_default", required, boolean},
	field{"source", optional, valueSource},
	field{"value", optional, open})

var policyEvaluation = object("PolicyEvaluation", "What one policy was given and what it answered.", checkPolicyEvaluation,
	field{"role", required, enum(PolicyRoles[:]...)},
	field{"input_values", required, openObject},
	field{"input_resolutions", required, byName(inputResolution)},
	field{"outcome", required, &shape{form: formUnion, choices: policyOutcomes, choose: choosePolicyOutcome}},
	field{"executor_ref", nullable, text},
	field{"executor_version", nullable, text})

var cancellationEvent = object("CancellationEvent", "The first node that the host's cancellation affected.", nil,
	field{"node_id", required, text},
	field{"phase", required, enum(BeforeStart, WhileRunning)},
	field{"reason", required, text})

var observation = object("ExecutionObservation", "What a call returned, before it was accepted.", nil,
	field{"outputs", required, openObject},
	field{"usage", required, usage},
	field{"evidence", observed, listOf(evidence)},
	field{"error", optional, object("ObservedError", "Why a call failed.", nil,
		field{"code", required, text},
		field{"message", required, text})})

var nodeRecord = object("NodeRecord", "What became of one node.", nil,
	field{"node_id", required, text},
	field{"kind", required, nodeKind},
	field{"operation", required, operation},
	field{"executor_ref", nullable, text},
	field{"executor_version", nullable, text},
	field{"provider_binding", optional, providerBinding},
	field{"provider_output_error", optional, object("ProviderOutputError", "Why the outputs missed the provider's own schema.", nil,
		field{"code", required, enum(InvalidProviderOutput)},
		field{"message", required, text})},
	field{"input_values", required, openObject},
	field{"input_resolutions", required, byName(inputResolution)},
	field{"upstream_node_ids", required, listOf(text)},
	field{"upstream_results", required, byName(result)},
	field{"started_at", required, timestamp},
	field{"finished_at", required, timestamp},
	field{"usage", required, usage},
	field{"state", required, enum(StateSuccess, StateError, StateNonexecuted, StateCancelled)},
	field{"reason", nullable, text},
	field{"observation", optional, observation},
	field{"information", required, openObject},
	field{"result", nullable, result},
	field{"decision", nullable, decision})

var runRecord = annotated("RunRecord", "Everything that happened in one run.", checkLineage, marker,
	field{"run_id", required, text},
	field{"opportunity_id", required, text},
	field{"definition", required, definition},
	field{"definition_fingerprint", required, fingerprint},
	field{"subject", required, artifactRef},
	field{"initial_context", required, openObject},
	field{"run_inputs", required, openObject},
	field{"admission", required, admission},
	field{"policy_evaluations", required, listOf(policyEvaluation)},
	field{"cancellation", optional, cancellationEvent},
	field{"provider_bindings", defaulted, mapOf(providerBinding)},
	field{"started_at", required, timestamp},
	field{"finished_at", required, timestamp},
	field{"nodes", required, listOf(nodeRecord)},
	field{"final_results", required, byName(result)})

var profile = annotated("Profile", "The vocabulary that a set of implementations share.", checkProfile, marker,
	field{"id", required, text},
	field{"version", required, text},
	field{"flattened_statuses", required, listOf(text)},
	field{"severity_domain", required, severityDomain},
	field{"aggregators", required, listOf(text)},
	field{"admission_policies", required, listOf(text)},
	field{"decisions", required, listOf(text)},
	field{"resource_dimensions", required, listOf(resourceDimension)})

// objectTypes are the objects that can stand alone as a document.
var objectTypes = map[string]*shape{
	"activation":              activation,
	"admission":               admission,
	"artifact-ref":            artifactRef,
	"cancellation-event":      cancellationEvent,
	"decision":                decision,
	"evidence":                evidence,
	"execution-observation":   observation,
	"extension":               extension,
	"graph":                   graph,
	"input-port":              inputPort,
	"input-resolution":        inputResolution,
	"operation-requirement":   operation,
	"output-port":             outputPort,
	"policy-evaluation":       policyEvaluation,
	"profile":                 profile,
	"provider-binding":        providerBinding,
	"resource":                measurement,
	"resource-dimension":      resourceDimension,
	"result":                  result,
	"run-record":              runRecord,
	"selection":               selection,
	"severity-domain":         severityDomain,
	"value-source":            valueSource,
	"verification-definition": definition,
}
