package hub

import (
	"pairhub/hub/wire"
)

// downloaded stores a file that a page sent, once any approval has come.
func (h *Hub) downloaded(notice wire.Notice) {
	h.mu.Lock()
	m, t := h.subjectOf(notice)
	if t != nil {
		m = t.owner
	}
	held := m != nil && notice.File != nil && m.asks(wire.ActionDownload)
	if held && m.heldBytes+len(notice.File.Data) > wire.MaxFileBytes {
		m.tell(effect{Effect: wire.Effect{Type: wire.DownloadFailed, Text: "A download was not kept: too much waits for approval."}})
	} else if held {
		m.heldBytes += len(notice.File.Data)
		m.tell(effect{Effect: wire.Effect{Type: wire.ActionHeld, Text: "A download waits for the operator's approval."}})
		h.spawn(func() {
			question := Need{Action: wire.ActionDownload, TabID: notice.TabID, Detail: wire.OneLine(notice.File.Name, 200)}
			h.deliverDownload(m, t, notice, h.ask(m.life, m, question))
			h.mu.Lock()
			defer h.mu.Unlock()
			m.heldBytes -= len(notice.File.Data)
		})
	}
	h.mu.Unlock()
	if m != nil && notice.File != nil && !held {
		h.deliverDownload(m, t, notice, nil)
	}
}

func (h *Hub) deliverDownload(m *member, t *tab, notice wire.Notice, err error) {
	var stored wire.StoredFile
	if err == nil {
		stored, err = h.keepFile(m, *notice.File, false)
	}
	news := effect{Effect: wire.Effect{Type: wire.DownloadFinished, Text: "Downloaded: " + describeFile(stored), URL: stored.URL}}
	event := wire.Event{Type: wire.DownloadFinished, TabID: notice.TabID, URL: notice.URL, Detail: notice.File.Name}
	if err != nil {
		news.Type, news.Text = wire.DownloadFailed, "A download was not kept: "+wire.AsError(err).Message
		event.Type, event.Error = wire.DownloadFailed, wire.AsError(err).Message
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hasRoomForNoise(m) {
		h.recordFromPage(m, t, event)
	}
	if t != nil {
		h.tellAbout(t, news)
	} else {
		m.tell(news)
	}
}
