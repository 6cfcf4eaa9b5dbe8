package wire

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
