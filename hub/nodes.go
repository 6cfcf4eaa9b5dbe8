package hub

import (
	"fmt"

	"pairhub/hub/wire"
)

var _ wire.ClusterHost = host{}

// NodeChanged implements wire.ClusterHost.
func (h host) NodeChanged(kind wire.EventType, name string) {
	h.Record(wire.Event{Type: kind, Detail: name})
}

// SaveProfile implements wire.ClusterHost.
func (h host) SaveProfile(profileID string) {
	h.mu.Lock()
	m := h.members[profileID]
	h.mu.Unlock()
	if m != nil {
		warn("save "+m.name+"'s logins and tabs", h.save(m))
	}
}

func (h *Hub) cluster() (wire.Cluster, error) {
	if cluster, ok := h.browser.(wire.Cluster); ok {
		return cluster, nil
	}
	return nil, wire.Usage("This hub runs every agent on its own machine", "Start it with `pairhub serve --nats URL`.")
}

// Nodes lists the machines that run agents' browsers. It fails if the hub is not set up for any.
func (o *Operator) Nodes() ([]wire.Node, error) {
	cluster, err := o.hub.cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Nodes(), nil
}

// DrainNode moves a node's agents to the others.
func (o *Operator) DrainNode(name string) error {
	cluster, err := o.hub.cluster()
	if err != nil {
		return err
	}
	return cluster.Drain(name)
}

// nodeStatus is the part of `status` about nodes. It must not hold h.mu.
func (h *Hub) nodeStatus() (lines []string) {
	cluster, err := h.cluster()
	if err != nil {
		return nil
	}
	nodes := cluster.Nodes()
	lines = append(lines, fmt.Sprintf("Nodes: %d", len(nodes)))
	for _, node := range nodes {
		lines = append(lines, "  "+node.String())
	}
	return lines
}
