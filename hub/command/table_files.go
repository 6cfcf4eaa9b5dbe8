package command

import (
	"time"

	"pairhub/hub/wire"
)

const transferTimeout = 2 * time.Minute

var capturing = []*Spec{
	{
		Name: "screenshot", Summary: "Take a picture of the page, the viewport or an element", Example: []string{"--viewport"},
		Params: []Param{
			{Name: "selector", Kind: Selector, Fits: isNotImagePath, Help: "only this element"},
			outputPath("browse-screenshot.png"),
			toggle("viewport", "only what is in view"),
			option("clip", Text, "only x,y,width,height"),
			asDataURL,
		},
		Scopes: read, Tunnel: true, Everyday: true, ReadOnly: true,
	},
	{
		Name: "prettyscreenshot", Summary: "Tidy the page, then take a picture", Example: []string{"--cleanup"},
		Params: []Param{
			outputPath("browse-pretty.png"),
			option("scroll-to", Text, "a selector or text to centre on"),
			toggle("cleanup", "hide clutter first"),
			{Name: "hide", Kind: Selector, Flag: true, List: true, Fits: isNotImagePath, Help: "elements to hide"},
			number("width", 100, 10_000, "", "viewport width for the picture"),
		},
		Scopes: admin,
	},
	{
		Name: "responsive", Summary: "Take pictures at phone, tablet and desktop size",
		Params: []Param{{Name: "prefix", Kind: OutFile, Default: "browse-responsive", Help: "how the file names start"}},
		Scopes: meta, ReadOnly: true,
	},
	{
		Name: "pdf", Summary: "Print the page to a PDF", Example: []string{"--format", "a4"},
		Params: []Param{
			outputPath("browse-page.pdf"),
			option("format", Text, "paper size; letter unless given", "--page-size"),
			option("width", Text, "paper width, such as 8in or 210mm"), option("height", Text, "paper height"),
			option("margins", Text, "all four margins"),
			option("margin-top", Text, "one margin"), option("margin-right", Text, "one margin"),
			option("margin-bottom", Text, "one margin"), option("margin-left", Text, "one margin"),
			option("header-template", Text, "HTML for each header"), option("footer-template", Text, "HTML for each footer"),
			option("from-file", InFile, "a JSON file of these options"),
			toggle("page-numbers", "number the pages"), toggle("tagged", "make it accessible"),
			toggle("outline", "add bookmarks from the headings"), toggle("print-background", "print backgrounds"),
			toggle("prefer-css-page-size", "let the page's CSS choose the size"),
			toggle("toc", "wait for a Paged.js layout first"),
		},
		Scopes: read, Tunnel: true, ReadOnly: true, Timeout: transferTimeout,
	},
	{
		Name: "download", Summary: "Fetch a URL or a link's target with the tab's logins",
		Example: []string{"https://example.com/report.csv"},
		Params: []Param{
			{Name: "url", Kind: Link, Required: true, Help: "an address or a ref"},
			outputPath(""), asDataURL,
			toggle("navigate", "go to the URL as a click would"),
		},
		Scopes: write, Tunnel: true, Action: wire.ActionDownload, Timeout: transferTimeout,
	},
	{
		Name: "scrape", Summary: "Download the page's images or videos", Example: []string{"images"},
		Params: []Param{
			{Name: "kind", Kind: Text, Required: true, Choices: []string{"images", "videos", "media"}, Help: "what to fetch"},
			option("selector", Selector, "only inside this element"),
			{Name: "dir", Kind: OutFile, Flag: true, Default: "browse-scrape", Help: "the folder to write to"},
			number("limit", 1, 200, "50", "how many at most"),
		},
		Scopes: write, ReadOnly: true, Action: wire.ActionDownload, Timeout: transferTimeout,
	},
	{
		Name: "archive", Summary: "Save the page as MHTML", Params: []Param{outputPath("browse-archive.mhtml")},
		Scopes: write, ReadOnly: true, Timeout: transferTimeout,
	},
}
