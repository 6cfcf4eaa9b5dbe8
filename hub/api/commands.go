package api

import (
	"net/http"
	"strings"
	"time"

	"pairhub/hub"
	"pairhub/hub/wire"
)

func runCommand(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
	var request wire.Request
	if err := readJSON(w, r, &request); err != nil {
		return err
	}
	reply, err := caller.Do(r.Context(), request)
	switch {
	case err != nil:
		return err
	case reply.IsJSON && !caller.IsOperator() && !acceptsJSON(r):
		write(w, http.StatusOK, "application/json", []byte(reply.Result))
	case acceptsJSON(r):
		return writeJSON(w, reply)
	default:
		write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(reply.Result))
	}
	return nil
}

// acceptsJSON is false for the "application/json, text/plain, */*" that some
// HTTP libraries send unasked.
func acceptsJSON(r *http.Request) bool {
	accept := strings.ToLower(r.Header.Get("Accept"))
	return strings.Contains(accept, "application/json") && !strings.Contains(accept, "text/plain")
}

type batchResult struct {
	Index   int    `json:"index"`
	Status  int    `json:"status"`
	Result  string `json:"result"`
	Command string `json:"command"`
	TabID   int    `json:"tabId,omitempty"`
}

func batch(w http.ResponseWriter, r *http.Request, caller *hub.Caller) error {
	var body struct {
		Commands  []wire.Request `json:"commands"`
		RequestID string         `json:"requestId"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	began := time.Now()
	steps, err := caller.Batch(r.Context(), body.Commands, body.RequestID)
	if err != nil {
		return err
	}
	results, failed := make([]batchResult, len(steps)), 0
	for i, step := range steps {
		results[i] = batchResult{Index: i, Status: step.Status, Command: step.Command, TabID: body.Commands[i].TabID}
		if step.Error == nil {
			results[i].Result = step.Result
			continue
		}
		failure, err := encode(step.Error)
		if err != nil {
			return err
		}
		results[i].Result, failed = string(failure), failed+1
	}
	return writeJSON(w, map[string]any{
		"results": results, "duration": time.Since(began).Milliseconds(),
		"total": len(steps), "succeeded": len(steps) - failed, "failed": failed,
	})
}
