package pages

// A place is an index into a Store's entries.
type place int32

// The first entries are no pages, but the heads of two circular queues. shown has the pages on
// which no row has changed, such as those that a scan set hint bits on, and written the others.
// The least recently used come first.
const (
	shown place = iota
	written
	firstPage
)

// queues is the entries, which are linked by their places so that the collector need not look at them.
type queues []entry

func newQueues() queues {
	return queues{{before: shown, after: shown}, {before: written, after: written}}
}

// front returns the queue's own place if it is empty.
func (q queues) front(queue place) place { return q[queue].after }

func (q queues) pushBack(at, queue place) {
	q[at].queue, q[at].before, q[at].after = queue, q[queue].before, queue
	q.link(at)
}

// link has an entry's neighbours point to it.
func (q queues) link(at place) { q[q[at].before].after, q[q[at].after].before = at, at }

func (q queues) unlink(at place) {
	e := &q[at]
	q[e.before].after, q[e.after].before = e.after, e.before
}
