package events

import "time"

const (
	// writeDelay lets events gather, so that many share one sync.
	writeDelay = 100 * time.Millisecond
	retryDelay = time.Second
	writeBytes = 8 << 20
)

// writeBatches takes events to disk until the log closes. It sleeps, with no
// timer, while there is nothing to write.
func (l *Log) writeBatches() {
	for {
		select {
		case <-l.toWrite:
		case <-l.closed:
			return
		}
		delay, hurry := writeDelay, l.toWriteNow
		if l.Err() != nil {
			delay, hurry = retryDelay, nil
		}
		select {
		case <-time.After(delay):
		case <-hurry:
		case <-l.closed:
			return
		}
		if l.flush() != nil || l.disk.overfull() {
			l.toWrite.raise()
		}
	}
}

// flush writes every event up to the present head.
func (l *Log) flush() error {
	for goal := l.Head(); ; {
		current := l.window.Load()
		_, unwritten := current.split(l.disk.newest)
		batch := leading(unwritten, len(unwritten), writeBytes)
		reserved := current.head + l.limits.reserve
		err := l.disk.write(batch, reserved)
		l.settle(reserved, err)
		if err != nil || len(batch) == len(unwritten) || l.disk.newest >= goal {
			return err
		}
	}
}

// settle notes how a write went, and frees the memory that it made spare.
func (l *Log) settle(reserved uint64, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure = failure; failure != nil {
		return
	}
	l.reserved = reserved
	next := *l.window.Load()
	// Shedding copies the window, so it waits until there is plenty to shed.
	crowded := next.bytes > 2*l.limits.recentBytes
	next.shed(func(oldest *entry) bool {
		return oldest.seq <= l.disk.pruned || crowded && oldest.seq <= l.disk.newest && next.bytes > l.limits.recentBytes
	})
	l.window.Store(&next)
}
