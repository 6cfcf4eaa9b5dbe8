package browser

// Held counts what the browser keeps for tabs, downloads and private profiles.
func (l *Local) Held() int {
	b := l.running.Load()
	return locked(b, func() int {
		return len(b.tabs) + len(b.targets) + len(b.strays) + len(b.downloads) + len(b.profiles) - 1 + len(l.settings) - 1
	})
}
