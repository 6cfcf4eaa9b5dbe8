package hub

import "strings"

// OpenEnvelope returns the markers of the envelope that the start of a reply
// ends inside, or "" if it ends outside one.
func OpenEnvelope(text string) (begin, end string) {
	operatorStart, _, _ := strings.Cut(operatorBegin, "%s")
	for _, markers := range [][2]string{{agentBegin, agentEnd}, {operatorStart, operatorEnd}} {
		if at := strings.LastIndex(text, markers[0]); at > strings.LastIndex(text, markers[1]) {
			begin, _, _ = strings.Cut(text[at:], "\n")
			return begin, markers[1]
		}
	}
	return "", ""
}
