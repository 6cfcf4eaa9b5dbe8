// Package events is the hub's durable event log and its fan-out.
//
// An event is encoded once and is readable from memory at once; a writer takes
// it to disk in a batch. Readers are cursors that take no lock that Append
// needs, so neither a slow disk nor a slow reader delays whoever appends.
//
// Seq only rises and is never used twice, even across a crash. Every reader
// sees events in the order of their seq, and is told of each range it misses.
package events

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pairhub/hub/wire"
)

// ErrClosed is what readers get once the log is closed.
var ErrClosed = errors.New("the event log is closed")

// Options configures a Log.
type Options struct {
	// Keep is how many events are retained. The default is a million. Whatever
	// the count, the oldest go once the events exceed 512 MB.
	Keep int
}

// limits bounds what a log holds.
type limits struct {
	keep, keepBytes uint64
	// recentBytes of written events stay in memory, for readers that are nearly current.
	recentBytes int
	// memoryBytes is the most that memory holds while the disk fails or lags.
	memoryBytes int
	// reserve is how far ahead of the head the disk promises that seq is spent.
	reserve uint64
}

func (o Options) limits() limits {
	return limits{
		keep:        uint64(cmp.Or(max(o.Keep, 0), 1_000_000)),
		keepBytes:   512 << 20,
		recentBytes: 1 << 20,
		memoryBytes: 32 << 20,
		reserve:     10_000_000,
	}
}

// Log is safe for concurrent use.
type Log struct {
	limits limits
	disk   *disk

	window atomic.Pointer[window]
	// changed is closed, and replaced, some time after the window grows.
	changed atomic.Pointer[chan struct{}]

	mu       sync.Mutex // orders changes to the window, and guards the three below
	reserved uint64     // the highest seq that may be given out
	failure  error
	closing  bool

	toAnnounce, toWrite, toWriteNow signal
	closed                          chan struct{}
	workers                         sync.WaitGroup
	close                           func() error
}

// Open opens or creates the log at path. It reads none of the events.
func Open(path string, options Options) (*Log, error) { return open(path, options.limits()) }

func open(path string, limits limits) (*Log, error) {
	disk, head, err := openDisk(path, limits)
	if err != nil {
		return nil, err
	}
	l := &Log{
		limits: limits, disk: disk, reserved: head + limits.reserve, closed: make(chan struct{}),
		toAnnounce: make(signal, 1), toWrite: make(signal, 1), toWriteNow: make(signal, 1),
	}
	l.window.Store(&window{head: head})
	l.changed.Store(new(make(chan struct{})))
	l.close = sync.OnceValue(l.shutDown)
	if disk.overfull() {
		l.toWrite.raise()
	}
	l.workers.Go(l.announce)
	l.workers.Go(l.writeBatches)
	return l, nil
}

// Close writes what is still in memory and ends every reader.
func (l *Log) Close() error { return l.close() }

func (l *Log) shutDown() error {
	l.mu.Lock()
	l.closing = true
	l.mu.Unlock()
	close(l.closed)
	l.workers.Wait()

	err := l.flush()
	if err == nil {
		// Handing back the reserve is what leaves no gap after a clean stop.
		err = l.disk.write(nil, l.Head())
	}
	return errors.Join(err, l.disk.db.Close())
}

// Append stamps the event's Seq and Time, records it and returns the seq. It
// returns 0 and records nothing if the log is closed, or if the disk has failed
// for so long that no reserved seq is left.
func (l *Log) Append(event wire.Event) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := *l.window.Load()
	if l.closing || next.head == l.reserved {
		return 0
	}
	defer l.toAnnounce.raise()
	defer l.toWrite.raise()
	if next.head++; next.head == l.reserved {
		// The last seq stays empty, so that readers get a gap for what is not recorded.
		l.window.Store(&next)
		return 0
	}

	event.Seq, event.Time = next.head, wire.At(time.Now())
	added := &entry{seq: event.Seq, audience: event.Audience, agent: event.Agent, encoded: encode(&event)}
	next.entries, next.bytes = append(next.entries, added), next.bytes+added.size()
	if next.bytes > l.limits.memoryBytes {
		next.shed(func(*entry) bool { return next.bytes > l.limits.memoryBytes*3/4 })
	}
	l.window.Store(&next)
	if next.bytes > 4*l.limits.recentBytes {
		l.toWriteNow.raise()
	}
	return event.Seq
}

func encode(event *wire.Event) []byte {
	encoded, err := json.Marshal(event)
	if err != nil {
		// Only NaN and infinity have no JSON. The event matters more than its measurements.
		event.DurationMS, event.Target = 0, nil
		encoded, _ = json.Marshal(event)
	}
	return slices.Clip(encoded)
}

// Head is the highest seq so far. The next event's is above it.
func (l *Log) Head() uint64 { return l.window.Load().head }

// Err is the last failure to write, or nil once writing works again.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// announce wakes the waiting readers. That is work for each of them, which is
// why Append leaves it to this goroutine.
func (l *Log) announce() {
	for {
		select {
		case <-l.toAnnounce:
			close(*l.changed.Swap(new(make(chan struct{}))))
		case <-l.closed:
			return
		}
	}
}

// signal holds at most one request for a worker's attention.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
