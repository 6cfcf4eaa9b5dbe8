package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/wire"
)

// Pool is a wire.Browser whose private profiles live on nodes. The operator's
// profile stays in the local browser.
type Pool struct {
	*link

	local   wire.Browser
	host    wire.ClusterHost
	id      string
	lease   time.Duration
	started time.Time
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	// pending holds a chan *nats.Msg for each call under way, by its reply subject.
	pending sync.Map

	// mu also guards the fields of each member and placement.
	mu       sync.Mutex
	members  map[string]*member
	profiles map[string]*placement
	tabs     map[int]*placement
}

// plainHost is a host that does not follow nodes.
type plainHost struct{ wire.Host }

func (plainHost) NodeChanged(wire.EventType, string) {}
func (plainHost) SaveProfile(string)                 {}

// Connect joins NATS as its hub. host may be a wire.ClusterHost. local stays the
// caller's to close.
func Connect(options Options, local wire.Browser, host wire.Host) (*Pool, error) {
	reconnected := make(chan struct{}, 1)
	l, err := options.dial(nats.Name("pairhub hub"), nats.ReconnectHandler(func(*nats.Conn) { poke(reconnected) }))
	if err != nil {
		return nil, err
	}
	follower, follows := host.(wire.ClusterHost)
	if !follows {
		follower = plainHost{host}
	}
	p := &Pool{
		link: l, local: local, host: follower, id: rand.Text(), lease: cmp.Or(options.Lease, DefaultLease),
		started: time.Now(), members: map[string]*member{}, profiles: map[string]*placement{}, tabs: map[int]*placement{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	detach, err := p.start()
	if err != nil {
		p.Close()
		return nil, err
	}
	p.workers.Go(func() { p.stayAttached(detach, reconnected) })
	return p, nil
}

func (p *Pool) start() (detach func(), err error) {
	if err := p.claim(hubSubject, "Another hub", "Stop it, or give each hub a NATS account of its own."); err != nil {
		return nil, err
	}
	_, replyErr := p.conn.Subscribe(subject("*", toCaller)+".*", p.onReply)
	_, tabErr := p.conn.Subscribe(subject("*", toTabIDs), p.onTabID)
	if err = errors.Join(replyErr, tabErr); err == nil {
		detach, err = p.attach()
	}
	if err != nil {
		return nil, wire.Fail(wire.CodeUnavailable, "Could not set up JetStream: "+err.Error(),
			"Run nats-server with --jetstream, and let the hub's user use every subject.")
	}
	return detach, nil
}

// attach makes what the hub needs of JetStream, and starts to read it.
func (p *Pool) attach() (detach func(), err error) {
	ctx, cancel := context.WithTimeout(p.life, DefaultLease)
	defer cancel()
	stream, err := p.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: noticeStream, Subjects: []string{subject("*", toStream)},
		Retention: jetstream.WorkQueuePolicy, MaxAge: 10 * p.lease,
	})
	if err != nil {
		return nil, err
	}
	consumer, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "hub", AckWait: grace / 2})
	if err != nil {
		return nil, err
	}
	bucket, err := p.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: membersBucket, Storage: jetstream.MemoryStorage, TTL: max(p.lease, time.Second),
	})
	if err != nil {
		return nil, err
	}
	for _, node := range p.Nodes() {
		if err := p.makeStore(ctx, node.Name); err != nil {
			return nil, err
		}
	}
	notices, err := consumer.Consume(p.onNotices)
	if err != nil {
		return nil, err
	}
	watching, stopWatching := context.WithCancel(p.life)
	detach = func() {
		notices.Stop()
		stopWatching()
	}
	defer context.AfterFunc(ctx, stopWatching)()
	beats, err := bucket.WatchAll(watching, jetstream.IgnoreDeletes())
	if err != nil {
		detach()
		return nil, err
	}
	p.workers.Go(func() {
		for entry := range beats.Updates() {
			if entry != nil && watching.Err() == nil {
				p.onBeat(entry.Key(), entry.Value())
			}
		}
	})
	return detach, nil
}

// stayAttached starts afresh on each new connection, because a server that
// restarted has lost what it kept in memory.
func (p *Pool) stayAttached(detach func(), reconnected <-chan struct{}) {
	for {
		select {
		case <-reconnected:
			detach()
		case <-p.life.Done():
			detach()
			return
		}
		var err error
		for detach, err = p.attach(); err != nil; detach, err = p.attach() {
			if !pause(p.life) {
				return
			}
		}
		p.log.Info("connected to NATS again")
	}
}

// Close has every node destroy its contexts, and leaves NATS. It reports no loss.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	for _, m := range p.members {
		m.expiry.Stop()
		_ = p.tell(m, header{Op: opRenew}, renewal{Version: protocolVersion})
	}
	clear(p.members)
	p.mu.Unlock()
	p.close()
	p.workers.Wait()
}
