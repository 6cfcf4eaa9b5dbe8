package wire

import "fmt"

// Node is a machine that runs agents' browser contexts for the hub.
type Node struct {
	Name string `json:"name"`
	// Capacity is how many agents it takes, and Agents how many it has.
	Capacity int `json:"capacity"`
	Agents   int `json:"agents"`
	Tabs     int `json:"tabs"`
	// Draining nodes take no agents.
	Draining bool `json:"draining"`
}

func (n Node) String() string {
	line := fmt.Sprintf("%s  agents=%d/%d  tabs=%d", n.Name, n.Agents, n.Capacity, n.Tabs)
	if n.Draining {
		line += "  (draining)"
	}
	return line
}

// The events about nodes. Detail is the node's name.
const (
	NodeJoined  EventType = "node.joined"
	NodeLeft    EventType = "node.left"
	NodeDrained EventType = "node.drained"
)

// Cluster is a Browser that runs private profiles on nodes.
type Cluster interface {
	Browser
	// Nodes lists the connected nodes by name.
	Nodes() []Node
	// Drain moves a node's profiles off it and gives it no more.
	Drain(name string) error
}

// ClusterHost is a Host that also follows a Cluster's nodes.
type ClusterHost interface {
	Host
	// NodeChanged reports one of the Node* events. It does not wait for the cluster.
	NodeChanged(kind EventType, name string)
	// SaveProfile saves the logins of a profile that is about to be moved.
	SaveProfile(profileID string)
}
