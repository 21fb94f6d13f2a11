package history

import "cmp"

// A record is compressed with an earlier one as its dictionary: its base. A base
// is an ordinary run, compressed alone. So no dictionary outlives its run: to
// prune a base, the records that remain are compressed again without it.

const (
	// maxBase is the size of the largest record that may be a base.
	maxBase = 1 << 20

	// baseLife is for how many runs, of any plan, a base serves. It bounds both the
	// work of pruning one and the loss if one is damaged.
	baseLife = 4096

	// baseReach is how far after its base a run may be stored, so that it can be
	// found with no index. It leaves room for other writers to get in first.
	baseReach = 4 * baseLife
)

// packed is a compressed record.
type packed struct {
	frame  []byte
	base   *base // its dictionary, if any
	serves *base // itself as a dictionary, if it is one
}

type base struct {
	seq   int64 // which is only expected, until the run is stored
	frame []byte
	size  int
}

// pack compresses the record of the run that is expected to be numbered seq,
// against the current base or as the next one.
func (c *coders) pack(record []byte, seq int64, current *base) (packed, error) {
	// A base far larger than the record is mostly somebody's input, and slows each use.
	if current != nil && seq-current.seq <= baseLife && current.size <= 2*len(record) {
		coder, err := c.against(current.frame)
		if err != nil {
			return packed{}, err
		}
		return packed{frame: coder.compress(record), base: current}, nil
	}
	p := packed{frame: c.plain.compress(record)}
	if len(record) <= maxBase {
		p.serves = &base{seq, p.frame, len(record)}
	}
	return p, nil
}

// baseSeq returns the value of the column base.
func (p *packed) baseSeq() any {
	if p.base == nil {
		return nil
	}
	return p.base.seq
}

// packing is the compressed records of some entries.
type packing struct {
	records []packed
	stored  []int64 // the bases that they need to find in the store
}

// packEntries compresses entries that are expected to be numbered from seq. It
// takes one plan at a time, which keeps that encoder in the processor's cache.
func (s *session) packEntries(entries []*Entry, seq int64) (p packing, err error) {
	byPlan := map[planKey][]int{}
	for i, e := range entries {
		key := planOf(&e.Run)
		byPlan[key] = append(byPlan[key], i)
	}
	p.records = make([]packed, len(entries))
	for key, places := range byPlan {
		stored, err := s.currentBase(key)
		if err != nil {
			return p, err
		}
		current, used := stored, false
		for _, i := range places {
			if p.records[i], err = s.coders.pack(entries[i].Record, seq+int64(i), current); err != nil {
				return p, err
			}
			current, used = cmp.Or(p.records[i].serves, current), used || stored != nil && p.records[i].base == stored
		}
		if used {
			p.stored = append(p.stored, stored.seq)
		}
	}
	return p, nil
}

// currentBase returns nil if the plan has none. A damaged one counts as none, so
// that new runs can still be stored.
func (s *session) currentBase(key planKey) (*base, error) {
	var b base
	found, err := s.row(`SELECT seq, record FROM openverify_runs WHERE base IS NULL AND seq = (SELECT p.base FROM `+planByKey+`)`, key.args(), &b.seq, &b.frame)
	if !found {
		return nil, err
	}
	if coder, err := s.coders.against(b.frame); err == nil {
		b.size = len(coder.dictionary)
		return &b, nil
	}
	return nil, err
}

// usable reports whether what was packed before the write lock was taken can be
// stored from seq on. Other writers may have pruned a base, or left it far behind.
func (s *session) usable(p packing, seq int64) (bool, error) {
	if len(p.stored) == 0 {
		return true, nil
	}
	found, err := s.numbers(`SELECT seq FROM openverify_runs WHERE seq IN ? AND seq >= ?`, p.stored, seq+baseLife-baseReach)
	return len(found) == len(p.stored), err
}

// rebase compresses again the runs that have a base, except those to be deleted.
// It returns how many there were.
func (s *session) rebase(old int64, doomed map[int64]bool) (n int, err error) {
	dependents, err := s.numbers(`SELECT seq FROM openverify_runs WHERE seq > ? AND seq <= ? AND base = ? ORDER BY seq`, old, old+baseReach, old)
	if err != nil {
		return 0, err
	}
	var current *base
	for _, seq := range dependents {
		if doomed[seq] {
			continue
		}
		_, record, err := s.record(`r.seq = ?`, seq)
		if err != nil {
			return n, err
		}
		p, err := s.coders.pack(record, seq, current)
		if err != nil {
			return n, err
		}
		if _, err := s.exec(`UPDATE openverify_runs SET base = ?, record = ? WHERE seq = ?`, p.baseSeq(), p.frame, seq); err != nil {
			return n, err
		}
		if n++; p.serves != nil {
			current = p.serves
		}
	}
	return n, nil
}
