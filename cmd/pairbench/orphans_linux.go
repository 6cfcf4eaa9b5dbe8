package main

import "golang.org/x/sys/unix"

// adoptOrphans makes this program the parent of every daemon that a tool leaves
// behind, so that it can measure and end them, and no other process.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func reapOrphans() {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 || err != nil {
			return
		}
	}
}
