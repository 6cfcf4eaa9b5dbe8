package page

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

//go:embed remote/present.js
var presentSource string

const scriptObjects = "script"

// scriptResult is what a script returned, as text.
type scriptResult struct {
	Text string
	// IsPlain says that the page cannot have written words in it.
	IsPlain bool
}

// evaluate is js and eval.
func (p *Page) evaluate(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	w, err := p.current().world(ctx)
	if err != nil {
		return wire.Outcome{}, err
	}
	defer w.session.Send(proto.RuntimeReleaseObjectGroup{ObjectGroup: scriptObjects})
	result, err := w.runInPage(ctx, strings.TrimSpace(job.Args.Text("source")))
	name := job.Args.Text("out")
	switch {
	case isReaction(err) && !errors.Is(err, errWorldWasGone) && name == "":
		return wire.Outcome{Text: "The script started, but the page navigated or opened a dialog before it gave a result"}, nil
	case err != nil:
		return wire.Outcome{}, err
	case name == "" && (result.IsPlain || result.Text == ""):
		return wire.Outcome{Text: result.Text}, nil
	case name == "":
		return wire.Outcome{Content: result.Text}, nil
	}
	data := []byte(result.Text)
	if !job.Args.Has("raw") {
		if data, err = decodeDataURL(result.Text); err != nil {
			return wire.Outcome{}, wire.Fail(wire.CodeScript, "The result is a malformed data URL", "Add --raw to save it as it is.")
		}
	}
	label := "JS"
	if job.Command == "eval" {
		label = "Eval"
	}
	return wire.Outcome{
		Text:  fmt.Sprintf("%s result written: %s (%d bytes)", label, name, len(data)),
		Files: []wire.File{{Name: name, Data: data}},
	}, nil
}

// decodeDataURL returns what a data URL holds, and any other text as it is.
func decodeDataURL(text string) ([]byte, error) {
	header, payload, hasComma := strings.Cut(text, ",")
	header = strings.ToLower(header)
	if !hasComma || !strings.HasPrefix(header, "data:") || strings.HasPrefix(header, "data: ") {
		return []byte(text), nil
	}
	if unescaped, err := url.PathUnescape(payload); err == nil {
		payload = unescaped
	}
	if strings.HasSuffix(header, ";base64") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(payload, "=\r\n"))
	}
	return []byte(payload), nil
}

// runInPage runs source in the page's own world of this document.
func (w *world) runInPage(ctx context.Context, source string) (scriptResult, error) {
	// In a block, its declarations neither clash with the page's nor stay behind.
	expression := "{" + source + "\n}"
	if strings.HasPrefix(source, "{") && w.compiles(ctx, "async()=>("+source+"\n)") {
		expression = "(" + source + "\n)"
	}
	w.page.mu.Lock()
	pageWorld := w.page.pageWorlds[w.frameID]
	w.page.mu.Unlock()
	if pageWorld == "" {
		return scriptResult{}, wire.Fail(wire.CodePageRefused, "This frame runs no scripts", "Run 'frame main'.")
	}
	run := func(expression string) (remoteValue, error) {
		return w.evaluated(ctx, chromium.Raw{Method: "Runtime.evaluate", Params: map[string]any{
			"expression": expression, "uniqueContextId": pageWorld, "replMode": true, "objectGroup": scriptObjects,
		}}, nil)
	}
	value, err := run(expression)
	// An error from compiling has no stack, and means that nothing has run.
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Quote == "SyntaxError: Illegal return statement" {
		value, err = run("(async()=>" + expression + ")()")
	}
	if err != nil {
		return scriptResult{}, err
	}
	if value.ObjectID == "" || value.Type == "symbol" {
		return value.primitive(), nil
	}
	var result scriptResult
	_, err = w.evaluated(ctx, proto.RuntimeCallFunctionOn{
		FunctionDeclaration: presentSource, ObjectID: value.ObjectID, ReturnByValue: true, AwaitPromise: true,
	}, &result)
	result.IsPlain = result.IsPlain && isPlainText(result.Text)
	return result, err
}

func (w *world) compiles(ctx context.Context, source string) bool {
	var reply evaluation
	return w.session.Do(ctx, proto.RuntimeCompileScript{Expression: source}, &reply) == nil && reply.ExceptionDetails == nil
}

func (w *world) evaluated(ctx context.Context, request chromium.Request, into any) (remoteValue, error) {
	var reply evaluation
	reply.Result.Value = into
	err := w.classify(w.session.Do(ctx, request, &reply))
	if refusal, ok := errors.AsType[*chromium.Error](err); ok {
		return remoteValue{}, wire.Fail(wire.CodeScript, "The script could not be run", "Simplify it.").Quoting(refusal.Message)
	}
	if err == nil && reply.ExceptionDetails != nil {
		err = wire.Fail(wire.CodeScript, "The script threw an error", "Correct the script and run it again.").
			Quoting(firstLines(reply.ExceptionDetails.Exception.primitive().Text))
	}
	return reply.Result, err
}

func (v remoteValue) primitive() scriptResult {
	switch value := v.Value.(type) {
	case string:
		return scriptResult{Text: value}
	case bool:
		return scriptResult{Text: fmt.Sprint(value), IsPlain: true}
	}
	if v.Type == "undefined" {
		return scriptResult{IsPlain: true}
	}
	text := cmp.Or(v.Description, "null")
	return scriptResult{Text: text, IsPlain: v.Type != "symbol"}
}

// isPlainText checks what present.js claims, because the page can tamper with it.
func isPlainText(text string) bool {
	return text == "true" || text == "false" || text == "null" || strings.Trim(text, "0123456789.-+e") == ""
}

// firstLines cuts an error's stack.
func firstLines(text string) string {
	lines := strings.SplitN(text, "\n", 6)
	for i, line := range lines {
		lines[i] = wire.OneLine(line, 500)
	}
	return strings.Join(lines[:min(len(lines), 5)], "\n")
}
