package page_test

import (
	"testing"

	"pairhub/browser/browsertest"
)

func TestSnapshotDiffMarksWhatCameAndWent(t *testing.T) {
	tab := browsertest.Show(t, `<h1>List</h1><button onclick="this.textContent = 'Done'">Start</button>`)
	holdsAll(t, tab.Must("snapshot", "-D").Footer, "(no previous snapshot")
	tab.Must("click", "button")
	sameLines(t, tab.Read("snapshot", "-D"), `
--- previous snapshot
+++ current snapshot

  @e [heading] "List" [level=1]
- @e [button] "Start"
+ @e [button] "Done"`)
}

func TestActionsCanReportOnlyWhatChanged(t *testing.T) {
	tab := browsertest.OpenTab(t)
	site := browsertest.Serve(t, browsertest.Pages{"/next": `<h1>Next</h1><div role="alert">Welcome</div><button>Go</button>`,
		"/": `<button id="idle">Idle</button><button id="old">Old</button><input aria-label="Name">
		<div style="cursor:pointer"><h2>Card</h2>Text</div><p role="status">Ready</p><div id="problem" role="alert"></div>
		<button id="save" onclick="old.remove(); this.disabled = true; problem.textContent = 'Name is missing';
			this.insertAdjacentHTML('afterend', '<p>Prose</p><a href=/next>Retry</a>')">Save</button>`})
	tab.Must("goto", site.URL)
	tab.Must("snapshot")
	changes := func(name string, words ...string) string {
		return tab.Must(name, append(words, "--snapshot")...).Content
	}
	sameLines(t, changes("click", "#idle"), "(no change among the interactive elements)")
	sameLines(t, changes("click", "#save"), `
@e [alert]: Name is missing
~ @e [button] "Save" [disabled]
+ @e [link] "Retry"
- @e [button] "Old"`)
	sameLines(t, changes("fill", "input", "Ada"), `~ @e [textbox] "Name": Ada`)
	sameLines(t, changes("click", "text=Retry"), "@e [alert]: Welcome\n@e [button] \"Go\"")
}
