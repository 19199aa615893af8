package kernel

// A Filter picks records by their labels. An empty field matches any.
type Filter struct {
	Stream, Plugin, Agent, Trace string
}

// Match reports whether a record has all of the filter's labels.
func (f Filter) Match(r *Record) bool {
	is := func(want, have string) bool { return want == "" || want == have }
	return is(f.Stream, r.Stream) && is(f.Plugin, r.Plugin) && is(f.Agent, r.Agent) && is(f.Trace, r.Trace)
}

// Select returns the records that match, in order.
func (f Filter) Select(records []*Record) []*Record {
	var matches []*Record
	for _, record := range records {
		if f.Match(record) {
			matches = append(matches, record)
		}
	}
	return matches
}
