package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// papers holds widths and heights in inches.
var papers = map[string][2]float64{
	"letter": {8.5, 11}, "legal": {8.5, 14}, "tabloid": {11, 17}, "ledger": {17, 11},
	"a0": {33.1, 46.8}, "a1": {23.4, 33.1}, "a2": {16.54, 23.4}, "a3": {11.7, 16.54},
	"a4": {8.27, 11.7}, "a5": {5.83, 8.27}, "a6": {4.13, 5.83},
}

const (
	emptyTemplate  = "<span></span>"
	numberTemplate = `<div style="font-size:9pt;width:100%;text-align:center">` +
		`<span class="pageNumber"></span> of <span class="totalPages"></span></div>`
)

func (t *turn) printPDF(ctx context.Context) (wire.Outcome, error) {
	args, err := pdfArgs(t.job)
	if err != nil {
		return wire.Outcome{}, err
	}
	request, err := pdfRequest(args)
	if err != nil {
		return wire.Outcome{}, err
	}
	var note string
	if args.Has("toc") {
		if _, err := t.borrow(ctx, "wait", ".pagedjs_pages", "3000"); err != nil {
			note = " (no Paged.js layout appeared)"
		}
	}
	var printed struct{ Stream proto.IOStreamHandle }
	err = t.session.Do(ctx, request, &printed)
	if refusal, refused := errors.AsType[*chromium.Error](err); refused {
		return wire.Outcome{}, wire.Fail(wire.CodePageRefused, "The page could not be printed: "+refusal.Message,
			"Check that the margins leave room on the paper.")
	} else if err != nil {
		return wire.Outcome{}, err
	}
	data, err := readStream(ctx, t.session, printed.Stream, wire.MaxFileBytes)
	if err != nil {
		return wire.Outcome{}, err
	}
	name := args.Text("path")
	return wire.Outcome{Text: "PDF saved: " + name + note, Files: []wire.File{{Name: name, Data: data}}}, nil
}

// pdfArgs adds the options of --from-file to those that no flag gives. The file
// spells them as the flags do, or in camel case.
func pdfArgs(job wire.Job) (wire.Args, error) {
	args := maps.Clone(job.Args)
	if len(job.Files) == 0 {
		return args, nil
	}
	var options map[string]any
	if err := decodeJSONFile(job.Files[0], &options); err != nil {
		return nil, err
	}
	params := command.Find("pdf").Params
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	for key, value := range options {
		i := slices.IndexFunc(params, func(param command.Param) bool {
			isKey := func(name string) bool { return strings.EqualFold(plain.Replace(name), plain.Replace(key)) }
			return param.Flag && param.Kind != command.InFile && (isKey(param.Name) || slices.ContainsFunc(param.Aliases, isKey))
		})
		if i < 0 {
			return nil, wire.Usage("Unknown pdf option in the file: "+wire.OneLine(key, 60),
				"`help pdf` lists the options. Name the output file in the command.")
		}
		if _, isBool := value.(bool); isBool != (params[i].Kind == command.Switch) {
			return nil, wire.Usage("The file has the wrong kind of value for "+params[i].Name, "Switches are true or false.")
		}
		if name := params[i].Name; !args.Has(name) && value != false && value != nil {
			args[name] = []string{fmt.Sprint(value)}
		}
	}
	return args, nil
}

func pdfRequest(args wire.Args) (request proto.PagePrintToPDF, err error) {
	paper, known := papers[strings.ToLower(strings.TrimSpace(cmp.Or(args.Text("format"), "letter")))]
	switch {
	case !known:
		return request, wire.Usage("Unknown paper format", "Use one of: "+strings.Join(slices.Sorted(maps.Keys(papers)), ", "))
	case args.Has("format") && (args.Has("width") || args.Has("height")):
		return request, wire.Usage("--format cannot be combined with --width or --height", "Give one or the other.")
	case args.Has("page-numbers") && args.Has("footer-template"):
		return request, wire.Usage("--page-numbers cannot be combined with --footer-template",
			`Put <span class="pageNumber"></span> in the template.`)
	}
	length := func(standard float64, names ...string) *float64 {
		for _, name := range names {
			if args.Has(name) {
				inches, ok := parseLength(args.Text(name))
				if !ok {
					err = wire.Usage("--"+name+" is not a length of up to 200in", "Write it as 1in, 20mm, 2cm, 72pt or 96px.")
				}
				return &inches
			}
		}
		return &standard
	}
	request = proto.PagePrintToPDF{
		PrintBackground: args.Has("print-background"), PreferCSSPageSize: args.Has("prefer-css-page-size"),
		GenerateTaggedPDF: args.Has("tagged") || args.Has("outline"), GenerateDocumentOutline: args.Has("outline"),
		TransferMode: proto.PagePrintToPDFTransferModeReturnAsStream,
		PaperWidth:   length(paper[0], "width"), PaperHeight: length(paper[1], "height"),
	}
	header, footer := args.Text("header-template"), args.Text("footer-template")
	if args.Has("page-numbers") {
		footer = numberTemplate
	}
	room := 0.0 // Headers and footers are drawn in the margin.
	if header != "" || footer != "" {
		request.DisplayHeaderFooter, room = true, 0.6
		request.HeaderTemplate, request.FooterTemplate = cmp.Or(header, emptyTemplate), cmp.Or(footer, emptyTemplate)
	}
	request.MarginTop, request.MarginBottom = length(room, "margin-top", "margins"), length(room, "margin-bottom", "margins")
	request.MarginLeft, request.MarginRight = length(0, "margin-left", "margins"), length(0, "margin-right", "margins")
	return request, err
}

// parseLength returns inches. A bare number is in pixels.
func parseLength(text string) (float64, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "cimnptx")
	perInch := map[string]float64{"": 96, "px": 96, "pt": 72, "in": 1, "cm": 2.54, "mm": 25.4}[text[len(number):]]
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return value / perInch, err == nil && perInch > 0 && value >= 0 && value/perInch <= 200
}
