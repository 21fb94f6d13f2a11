package engine

import (
	"sync"
	"time"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// A writer appends the parts of one record. Its methods return it, so that a
// line of code can read like the JSON that it writes.
type writer struct {
	*Trace
	buf     []byte
	results []span // where each node's Result was first written

	second     int64 // the second that secondText spells
	secondText span
}

// A span is a part of buf.
type span struct{ start, end int }

// Writers are reused, so that a record costs one allocation of just its size.
// One that has grown past maxPooled gives its buffer away instead.
var writers = sync.Pool{New: func() any { return new(writer) }}

const maxPooled = 1 << 20

func newWriter(t *Trace) *writer {
	w := writers.Get().(*writer)
	*w = writer{Trace: t, buf: w.buf[:0], results: append(w.results[:0], make([]span, len(t.nodes))...)}
	return w
}

func (w *writer) appendTo(dst []byte) []byte {
	if dst == nil && cap(w.buf) > maxPooled {
		return w.buf
	}
	return append(dst, w.buf...)
}

func (w *writer) release() {
	if w.Trace = nil; cap(w.buf) <= maxPooled {
		writers.Put(w)
	}
}

// full reports that the record is too large. It is then lost, so the parts that
// could be large are left out.
func (w *writer) full() bool { return len(w.buf) > protocol.MaxDocumentBytes }

func (w *writer) text(s string) *writer {
	w.buf = append(w.buf, s...)
	return w
}

func (w *writer) bytes(b []byte) *writer {
	w.buf = append(w.buf, b...)
	return w
}

func (w *writer) repeat(s span) *writer {
	if w.full() {
		return w
	}
	return w.bytes(w.buf[s.start:s.end])
}

func (w *writer) value(v jsonvalue.Value) *writer {
	w.buf = v.AppendJSON(w.buf)
	return w
}

func (w *writer) optional(key string, v jsonvalue.Value) {
	if !v.IsZero() {
		w.text(key).value(v)
	}
}

func (w *writer) string(s string) *writer { return w.value(jsonvalue.String(s)) }

func (w *writer) failure(code, message string) *writer {
	return w.text(`{"code":`).string(code).text(`,"message":`).string(message).text("}")
}

// comma separates an element from the one before, if there is one.
func (w *writer) comma() *writer {
	if last := w.buf[len(w.buf)-1]; last != '[' && last != '{' {
		w.text(",")
	}
	return w
}

// time writes the moment that lies offset after the start of the run. Most of
// a run's moments share their second, which is formatted once.
func (w *writer) time(offset time.Duration) {
	at := w.started.Add(offset)
	if w.secondText.end > 0 && at.Unix() == w.second {
		w.repeat(w.secondText)
	} else {
		start := len(w.buf)
		w.buf = at.UTC().AppendFormat(w.text(`"`).buf, time.RFC3339)
		w.buf[len(w.buf)-1] = '.' // in place of the Z
		w.second, w.secondText = at.Unix(), span{start, len(w.buf)}
	}
	for unit := int(100 * time.Millisecond); unit >= int(time.Microsecond); unit /= 10 {
		w.buf = append(w.buf, byte('0'+at.Nanosecond()/unit%10))
	}
	w.text(`+00:00"`)
}
