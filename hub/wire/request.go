package wire

// Request is one command, on any transport.
type Request struct {
	Command string `json:"command"`
	Args    Words  `json:"args,omitempty"`
	// TabID names the tab for this command alone; 0 is the caller's current tab.
	TabID int `json:"tabId,omitempty"`
	// RequestID makes a retry safe: a repeat gets the first result.
	RequestID string `json:"requestId,omitempty"`
}

// Reply is the result of a command that succeeded.
type Reply struct {
	// Result is the whole reply as text. The other fields repeat parts of it.
	Result  string       `json:"result"`
	TabID   int          `json:"tabId,omitempty"`
	Effects []Effect     `json:"effects,omitempty"`
	Files   []StoredFile `json:"files,omitempty"`
	// FailedSteps counts the steps of a chain that failed.
	FailedSteps int `json:"failedSteps,omitempty"`
	// IsJSON says that Result is a JSON document.
	IsJSON bool `json:"-"`
}

// Effect is something that happened around a command, or since the last one.
type Effect struct {
	Type  EventType `json:"type"`
	Text  string    `json:"text"`
	TabID int       `json:"tabId,omitempty"`
	URL   string    `json:"url,omitempty"`
}

// StoredFile is a file that a command produced or an agent uploaded.
type StoredFile struct {
	// Name is a name in the agent's store, or a host path for the operator.
	Name string `json:"name"`
	Size int64  `json:"size"`
	// URL is the path at which an agent fetches the file.
	URL string `json:"url,omitempty"`
}

// Step is the outcome of one command of a chain or a batch.
type Step struct {
	Index   int    `json:"index"`
	Command string `json:"command"`
	Status  int    `json:"status"`
	*Reply
	*Error
}
