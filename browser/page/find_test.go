package page_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestSnapshotOfALongTableIsBoundedPagedAndSearchable(t *testing.T) {
	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&rows, `<tr><td>Order %d.<td>Paid<td><button onclick="document.title = %d">Refund</button>`, i, i)
	}
	tab := browsertest.Show(t, `<table>`+rows.String()+`</table>`)
	all := tab.Must("snapshot", "--all")
	if strings.Count(all.Content, "Refund") != 5000 || all.Footer != "" {
		t.Fatalf("--all gave %d bytes and %q", len(all.Content), all.Footer)
	}
	first, second := tab.Must("snapshot"), tab.Must("snapshot", "--page", "2")
	if len(first.Content) > 40_000 || !strings.HasPrefix(all.Content, first.Content+"\n"+second.Content+"\n") {
		t.Errorf("the pages, of %d and %d bytes, are not the start of the whole", len(first.Content), len(second.Content))
	}
	left := strings.Count(all.Content, "\n") - strings.Count(first.Content, "\n")
	holdsAll(t, first.Footer, "Page 1 of ", fmt.Sprint(left, " more lines"), "--page 2", "--find")
	tab.Fails(wire.CodeUsage, "snapshot", "--page", "999")

	found := tab.Read("snapshot", "--find", "ORDER  4321.")
	sameLines(t, found, `
@e [table]
  @e [row]
    @e [cell] "Order 4321."
    @e [cell] "Paid"
    @e [cell]
      @e [button] "Refund"`)
	tab.Must("click", refOnLine(t, found, "Refund"))
	holdsAll(t, tab.Read("js", "document.title"), "4321")
	holdsNone(t, tab.Read("snapshot", "-i", "--find", "order 17."), "Paid")
	holdsAll(t, tab.Read("snapshot", "--find", "nowhere"), "(no line holds that text)")
}

func TestFindShowsTheControlsBesideAMatchInPlainBoxes(t *testing.T) {
	tab := browsertest.Show(t, `<div><div>Tea</div><div>3 left</div><button>Buy tea</button></div>
		<div><div>Milk</div><div>None left</div><button>Order</button></div><div>Sugar</div><button>Other</button>`)
	sameLines(t, tab.Read("snapshot", "--find", "milk"), "[text]: Milk\n[text]: None left\n@e [button] \"Order\"")
}

func TestALongListOfOptionsIsFoldedUntilAskedFor(t *testing.T) {
	tab := browsertest.Show(t, `<select aria-label="Land">`+strings.Repeat("<option>Here", 99)+`<option>Zambia</select>`)
	short := tab.Read("snapshot", "-i")
	holdsAll(t, short, "… 75 more options")
	holdsNone(t, short, "Zambia")
	holdsAll(t, tab.Read("snapshot", "--all"), "Zambia")
	sameLines(t, tab.Read("snapshot", "--find", "zambia"), "@e [combobox] \"Land\": Here\n  @e [option] \"Zambia\"")
}

func TestFindGivesAnExcerptOfALongLine(t *testing.T) {
	filler := strings.Repeat("é words ", 200)
	tab := browsertest.Show(t, "<div>Start "+filler+"the Needle here "+filler+"end</div>")
	found := tab.Read("snapshot", "--find", "needle")
	holdsAll(t, found, "[text]: Start ", "…", "words the Needle here é", "words end")
	if len(found) > 300 || !utf8.ValidString(found) {
		t.Errorf("got %q", found)
	}
	holdsAll(t, tab.Read("snapshot", "--find", "needle", "--all"), filler)
}
