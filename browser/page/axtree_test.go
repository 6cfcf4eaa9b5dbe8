package page

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
)

func TestSnapshotAgreesWithChromiumsAccessibilityTree(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir("testdata/tree")))
	t.Cleanup(server.Close)
	fixtures, err := os.ReadDir("testdata/tree")
	if err != nil {
		t.Fatal(err)
	}
	tab := openBareTab(t)
	var total agreement
	for _, fixture := range fixtures {
		tab.open(t, server.URL+"/"+fixture.Name())
		result := tab.compare(t)
		if result.nodes == 0 || len(result.extra) > 0 {
			t.Errorf("%s: %s", fixture.Name(), result)
		}
		total.add(result)
	}
	total.require(t)
}

// bareTab is a tab of a browser of its own, whose protocol the test can speak.
type bareTab struct {
	*Page
	loaded chan struct{}
}

func openBareTab(t testing.TB) bareTab {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, err := chromium.Find()
	must(err)
	browser, err := chromium.Start(t.Context(), chromium.Options{
		Path: path, ProfileDir: t.TempDir(),
		// Whatever a page under test refers to, only loopback is reached.
		Flags: []string{"--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"},
	})
	must(err)
	t.Cleanup(browser.Stop)
	var target proto.TargetCreateTargetResult
	must(browser.Browser.Do(t.Context(), proto.TargetCreateTarget{URL: "about:blank"}, &target))
	var attached proto.TargetAttachToTargetResult
	must(browser.Browser.Do(t.Context(), proto.TargetAttachToTarget{TargetID: target.TargetID, Flatten: true}, &attached))

	session := browser.Session(string(attached.SessionID))
	tab := bareTab{Attach(session, Options{}), make(chan struct{}, 1)}
	var follow func(*chromium.Session)
	follow = func(s *chromium.Session) {
		chromium.On(s, "Target.attachedToTarget", func(event *struct{ SessionID string }) {
			child := s.Attached(event.SessionID)
			tab.AttachFrame(child)
			follow(child)
			child.Send(proto.RuntimeRunIfWaitingForDebugger{})
		})
		s.Send(proto.PageEnable{})
		s.Send(proto.RuntimeEnable{})
		s.Send(proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true})
	}
	follow(session)
	must(session.Do(t.Context(), proto.EmulationSetDeviceMetricsOverride{Width: 1280, Height: 720}, nil))
	chromium.On(session, "Page.loadEventFired", func(*struct{}) {
		select {
		case tab.loaded <- struct{}{}:
		default:
		}
	})
	return tab
}

func (tab bareTab) open(t testing.TB, url string) {
	t.Helper()
	select {
	case <-tab.loaded:
	default:
	}
	var reply proto.PageNavigateResult
	if err := tab.session.Do(t.Context(), proto.PageNavigate{URL: url}, &reply); err != nil || reply.ErrorText != "" {
		t.Fatal(url, err, reply.ErrorText)
	}
	<-tab.loaded
}

// agreement counts Chromium's interactive nodes and lists how the snapshot differs.
type agreement struct {
	nodes                     int
	different, missing, extra []string
}

func (a *agreement) add(b agreement) {
	a.nodes += b.nodes
	a.different = append(a.different, b.different...)
	a.missing = append(a.missing, b.missing...)
	a.extra = append(a.extra, b.extra...)
}

func (a agreement) String() string {
	details := slices.Concat(a.missing, a.different, a.extra)
	return strings.Join(append([]string{fmt.Sprintf("%d interactive nodes: %d differ, %d missing, %d extra",
		a.nodes, len(a.different), len(a.missing), len(a.extra))}, details[:min(40, len(details))]...), "\n")
}

func (a agreement) require(t *testing.T) {
	t.Helper()
	t.Log(a)
	if a.nodes == 0 || len(a.missing) > 0 || 100*len(a.different) > a.nodes {
		t.Error("want none missing, and 99% with the same role and name")
	}
}

type namedRole struct{ role, name string }

type nodeKey struct {
	session *chromium.Session
	id      proto.DOMBackendNodeID
}

// compare matches the nodes of both trees by their DOM nodes, in every frame.
// The interactive snapshot and the full one must say the same of each control.
func (tab bareTab) compare(t *testing.T) agreement {
	t.Helper()
	controls := func(full bool) []line {
		o, err := tab.outline(t.Context(), outlineOptions{Full: full})
		if err != nil {
			t.Fatal(err)
		}
		return keepLines(o.lines, func(l line) bool { return l.kind == controlLine || l.kind == optionLine })
	}
	lines := controls(false)
	if !slices.EqualFunc(lines, controls(true), func(a, b line) bool { return a.text == b.text }) {
		t.Error("the full snapshot has other controls than the interactive one")
	}
	ours, theirs := tab.nodesOf(t, lines), tab.chromiumsNodes(t)
	result := agreement{nodes: len(theirs)}
	for key, want := range theirs {
		got, ok := ours[key]
		delete(ours, key)
		if !ok {
			result.missing = append(result.missing, fmt.Sprintf("missing %q: %s", want, markupOf(t, key)))
		} else if got != want {
			result.different = append(result.different, fmt.Sprintf("got %q, want %q: %s", got, want, markupOf(t, key)))
		}
	}
	for key, got := range ours {
		result.extra = append(result.extra, fmt.Sprintf("extra %q: %s", got, markupOf(t, key)))
	}
	return result
}

func markupOf(t *testing.T, key nodeKey) string {
	var reply proto.DOMGetOuterHTMLResult
	_ = key.session.Do(t.Context(), proto.DOMGetOuterHTML{BackendNodeID: key.id}, &reply) // It only explains a failure.
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(reply.OuterHTML), " "))
}

func (tab bareTab) nodesOf(t *testing.T, lines []line) map[nodeKey]namedRole {
	t.Helper()
	shape := regexp.MustCompile(`^\[(\w+)\](?: ("(?:\\.|[^"\\])*"))?`)
	nodes := map[nodeKey]namedRole{}
	for _, l := range lines {
		ref, rest := l.split()
		parts := shape.FindStringSubmatch(rest)
		node := namedRole{role: parts[1]}
		if parts[2] != "" {
			if err := json.Unmarshal([]byte(parts[2]), &node.name); err != nil {
				t.Fatal(l.text, err)
			}
		}
		tab.mu.Lock()
		w := tab.worldByID(tab.refs.owner(ref))
		tab.mu.Unlock()
		object, err := w.object(t.Context(), ref)
		var reply proto.DOMDescribeNodeResult
		if err == nil {
			err = w.session.Do(t.Context(), proto.DOMDescribeNode{ObjectID: object}, &reply)
		}
		if err != nil {
			t.Fatal(l.text, err)
		}
		key := nodeKey{w.session, reply.Node.BackendNodeID}
		if _, twice := nodes[key]; twice {
			t.Errorf("printed twice: %s", l.text)
		}
		nodes[key] = node
	}
	return nodes
}

type axNode struct {
	NodeID           string
	ChildIDs         []string
	Ignored          bool
	Role, Name       struct{ Value string }
	BackendDOMNodeID proto.DOMBackendNodeID
	Properties       []struct {
		Name  string
		Value struct{ Value any }
	}
}

// interactiveRole gives the node's role in ARIA's words, or "" if it is no control.
func (n axNode) interactiveRole() string {
	switch role := n.Role.Value; role {
	case "button", "link", "textbox", "checkbox", "radio", "combobox", "listbox", "menuitem", "menuitemcheckbox",
		"menuitemradio", "option", "searchbox", "slider", "spinbutton", "switch", "tab", "treeitem":
		return role
	case "DisclosureTriangle", "DisclosureTriangleGrouped", "ColorWell":
		return "button"
	case "Date", "DateTime", "InputTime":
		return "textbox"
	case "doc-backlink", "doc-biblioref", "doc-glossref", "doc-noteref":
		return "link"
	case "generic":
		has := map[string]bool{}
		for _, property := range n.Properties {
			has[property.Name] = property.Value.Value != false
		}
		if has["editable"] && has["focusable"] {
			return "textbox"
		}
	}
	return ""
}

func (tab bareTab) chromiumsNodes(t *testing.T) map[nodeKey]namedRole {
	t.Helper()
	tab.mu.Lock()
	worlds := slices.Collect(maps.Values(tab.worlds))
	tab.mu.Unlock()
	nodes := map[nodeKey]namedRole{}
	for _, w := range worlds {
		var tree struct{ Nodes []axNode }
		if err := w.session.Do(t.Context(), proto.AccessibilityGetFullAXTree{FrameID: w.frameID}, &tree); err != nil {
			t.Fatal(err)
		}
		byID := map[string]axNode{}
		for _, node := range tree.Nodes {
			byID[node.NodeID] = node
		}
		for pending := tree.Nodes[:1:1]; len(pending) > 0; pending = pending[1:] {
			node := pending[0]
			if role := node.interactiveRole(); role != "" && !node.Ignored {
				nodes[nodeKey{w.session, node.BackendDOMNodeID}] = namedRole{role, strings.Join(strings.Fields(node.Name.Value), " ")}
			}
			// The parts of a date field or a player are the browser's own, and no script can reach them.
			if slices.Contains([]string{"Date", "DateTime", "InputTime", "Video", "Audio"}, node.Role.Value) {
				continue
			}
			for _, id := range node.ChildIDs {
				pending = append(pending, byID[id])
			}
		}
	}
	return nodes
}
