package stdio

import "time"

// Patient makes the pool wait as long as it takes for a provider that does respond.
func (p *Pool) Patient() *Pool {
	p.waits.windUp, p.waits.firstReply, p.waits.laterReply = time.Minute, time.Minute, time.Minute
	return p
}

// Wary makes the pool wait as long as it takes for a provider to exit after its first call.
func (p *Pool) Wary() *Pool {
	p.waits.probation = time.Minute
	return p
}
