package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/natefinch/atomic"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

// How much a member's journal remembers.
const (
	maxRequestIDs    = 4096
	maxKeptResults   = 16 << 20
	maxRequestIDSize = 200
)

// The first line of a journal's file is its name and its format.
const (
	journalName   = "pairhub-requests-"
	journalFormat = 1
)

// journal remembers a member's request ids, so that a retry never acts twice.
// Results stay in memory. The ids also go to a file before the command runs, so
// that after a crash a retry is told that the outcome is unknown.
type journal struct {
	path string

	mu      sync.Mutex
	entries map[string]*attempt
	order   []string
	kept    int
	file    *os.File
	written int
}

// attempt is the first run of a request.
type attempt struct {
	content string
	// cancel is nil for one that is forgotten.
	cancel context.CancelCauseFunc
	done   chan struct{}
	reply  wire.Reply
	err    error
}

var errForgotten = wire.Fail(wire.CodeOutcomeUnknown,
	"That requestId was used before, and its result is no longer known",
	"It was not run again. Take a snapshot to see whether it took effect.")

func (m *member) journalPath() string { return filepath.Join(m.dir, "requests") }

func newJournal(path string) *journal { return &journal{path: path, entries: map[string]*attempt{}} }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:32] }

// load takes in the ids of an earlier run. Without them a retry could act twice,
// so a file that cannot be read stops the start.
func (j *journal) load() error {
	data, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil
	}
	return store.Guard(j.path, func() error {
		header, ids, _ := strings.Cut(string(data), "\n")
		format, _ := strconv.Atoi(strings.TrimPrefix(header, journalName))
		for id := range strings.FieldsSeq(ids) {
			j.add(id, forgotten())
		}
		return cmp.Or(err, store.CheckVersion(j.path, format, journalFormat))
	})
}

func forgotten() *attempt {
	done := make(chan struct{})
	close(done)
	return &attempt{done: done, err: errForgotten}
}

// add needs j.mu.
func (j *journal) add(id string, first *attempt) {
	if len(j.order) >= maxRequestIDs {
		j.kept -= len(j.entries[j.order[0]].reply.Result)
		delete(j.entries, j.order[0])
		j.order = j.order[1:]
	}
	if j.entries[id] == nil {
		j.entries[id], j.order = first, append(j.order, id)
	}
}

// write appends an id to the file, starting it afresh when it is mostly stale.
// It is not synced: it has to outlast the process, as the pages do not outlast
// the machine. It needs j.mu.
func (j *journal) write(id string) (err error) {
	if j.file == nil || j.written >= 2*maxRequestIDs {
		err = j.rewrite()
	}
	if err == nil {
		j.written++
		_, err = j.file.WriteString(id + "\n")
	}
	if err != nil {
		j.written = 2 * maxRequestIDs // Half a line may be left, which would spoil the next.
	}
	return store.WriteFailure(j.path, err)
}

// rewrite replaces the file all at once, so that neither a crash nor a full disk
// loses the ids in it. It needs j.mu.
func (j *journal) rewrite() (err error) {
	lines := slices.Concat([]string{journalName + strconv.Itoa(journalFormat)}, j.order, []string{""})
	if err := atomic.WriteFile(j.path, strings.NewReader(strings.Join(lines, "\n"))); err != nil {
		return err
	}
	_ = j.file.Close()
	j.written = len(j.order)
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// finish keeps a result, and lets go of the oldest ones beyond the limit.
func (j *journal) finish(id string, first *attempt, reply wire.Reply, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	first.reply, first.err = reply, err
	close(first.done)
	if isUnstarted(err) && j.entries[id] == first {
		delete(j.entries, id)
		j.order = slices.DeleteFunc(j.order, func(other string) bool { return other == id })
	}
	if j.entries[id] == first {
		j.kept += len(reply.Result)
	}
	for i := 0; j.kept > maxKeptResults && i < len(j.order); i++ {
		if size := len(j.entries[j.order[i]].reply.Result); size > 0 && j.order[i] != id {
			j.entries[j.order[i]], j.kept = forgotten(), j.kept-size
		}
	}
}

func (j *journal) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	err := j.file.Close()
	j.file = nil
	return err
}

// once submits a request unless its id has been seen; either way the result is
// that of the first run. A refusal is not remembered, since nothing was done.
func (c *Caller) once(ctx context.Context, request wire.Request, submit func(context.Context) (Pending, error)) Pending {
	if len(request.RequestID) > maxRequestIDSize {
		return orRefusal(nil, wire.Usage(fmt.Sprintf("requestId is over %d bytes", maxRequestIDSize), "Use a UUID."))
	}
	j := c.member.journal
	id := digest(request.RequestID)
	content := digest(fmt.Sprintf("%q %q %d", request.Command, request.Args, request.TabID))
	j.mu.Lock()
	defer j.mu.Unlock()
	if first := j.entries[id]; first != nil {
		if first.content != "" && first.content != content {
			return orRefusal(nil, wire.Fail(wire.CodeConflict, "That requestId was used for a different command",
				"Give each command its own requestId, and repeat one only to retry."))
		}
		return func() (wire.Reply, error) {
			reply, err := first.await(ctx)
			if isUnstarted(err) && ctx.Err() == nil {
				return c.once(ctx, request, submit)()
			}
			return reply, err
		}
	}

	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	pending, err := submit(running)
	if err != nil {
		cancel(nil)
		return orRefusal(nil, err)
	}
	if err := c.hub.onDisk(c.member, func() error { return j.write(id) }); err != nil {
		cancel(err)
		return pending
	}
	first := &attempt{content: content, cancel: cancel, done: make(chan struct{})}
	j.add(id, first)
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), ErrCancelled) {
			cancel(ErrCancelled)
		}
	})
	return func() (wire.Reply, error) {
		defer cancel(nil)
		defer stop()
		reply, err := pending()
		j.finish(id, first, reply, err)
		return reply, err
	}
}

// await waits for the first run's result. Taking a retry back ends that run.
func (a *attempt) await(ctx context.Context) (wire.Reply, error) {
	select {
	case <-a.done:
	case <-ctx.Done():
		if cause := context.Cause(ctx); a.cancel == nil || !errors.Is(cause, ErrCancelled) {
			return wire.Reply{}, wire.AsError(cause)
		}
		a.cancel(ErrCancelled)
		<-a.done
	}
	return a.reply, a.err
}
