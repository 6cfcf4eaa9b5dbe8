package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// maxInlineBytes bounds a file that is given as a data URL.
const maxInlineBytes = 10 << 20

var errFileTooLarge = wire.Fail(wire.CodeTooLarge, "The file was not saved: "+reasonTooLarge,
	"Ask for a smaller part of it.")

// fetched is a file with the type that its server gave it.
type fetched struct {
	wire.File
	mimeType string
}

func newFetched(name, mimeType string, data []byte) fetched {
	mimeType, _, err := mime.ParseMediaType(mimeType)
	if err != nil {
		mimeType, _, _ = strings.Cut(cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data)), ";")
	}
	name = safeName(name)
	if extensions, _ := mime.ExtensionsByType(mimeType); path.Ext(name) == "" && len(extensions) > 0 {
		_, subtype, _ := strings.Cut(mimeType, "/")
		extension := extensions[0]
		for _, candidate := range extensions {
			if candidate == "."+subtype || candidate == ".txt" {
				extension = candidate
			}
		}
		name += extension
	}
	return fetched{File: wire.File{Name: name, Data: data}, mimeType: wire.OneLine(mimeType, 100)}
}

func (t *turn) fetchFile(ctx context.Context) (_ wire.Outcome, err error) {
	args := t.job.Args
	address := args.Text("url")
	if strings.HasPrefix(address, "@") {
		if address, err = t.page.LinkOf(ctx, address); err != nil {
			return wire.Outcome{}, err
		}
	}
	var file fetched
	if args.Has("navigate") && isWeb(address) {
		file, err = t.fetchByNavigating(ctx, address)
	} else {
		file, err = t.fetch(ctx, address, wire.MaxFileBytes)
	}
	switch {
	case err != nil:
		return wire.Outcome{}, err
	case args.Has("base64") && len(file.Data) > maxInlineBytes:
		return wire.Outcome{}, wire.Fail(wire.CodeTooLarge, "The file is larger than 10 MB", "Leave out --base64.")
	case args.Has("base64"):
		return said("data:" + file.mimeType + ";base64," + base64.StdEncoding.EncodeToString(file.Data))
	}
	file.Name = cmp.Or(args.Text("path"), path.Join(t.job.Dir, file.Name))
	return wire.Outcome{
		Text:  fmt.Sprintf("Downloaded: %s (%s, %s)", file.Name, showSize(len(file.Data)), file.mimeType),
		Files: []wire.File{file.File},
	}, nil
}

func isWeb(address string) bool {
	scheme, _, _ := command.SchemeAndHost(address)
	return scheme == "http" || scheme == "https"
}

// fetchByNavigating suits a site that starts its download from a page.
func (t *turn) fetchByNavigating(ctx context.Context, address string) (fetched, error) {
	t.update(func() { t.keepsDownload = true })
	if err := t.open(ctx, address); err != nil {
		return fetched{}, err
	}
	if !t.awaitBriefly(ctx, navigationLimit, func() bool { return len(t.downloads) > 0 }) {
		return fetched{}, wire.Fail(wire.CodePageRefused, t.shownURL()+" opened as a page, and started no download",
			"Leave out --navigate to save it as it is.")
	}
	var d *download
	if err := t.await(ctx, func() bool { d = t.downloads[0]; return d.over }); err != nil {
		return fetched{}, err
	}
	if d.failure == reasonTooLarge {
		return fetched{}, errFileTooLarge
	} else if d.failure != "" {
		return fetched{}, wire.Fail(wire.CodeNavigation, "The download failed: "+d.failure, "Try again.")
	}
	return newFetched(d.name, "", d.file.Data), nil
}

// fetch gets one file with the profile's logins, through its proxy.
func (t *turn) fetch(ctx context.Context, address string, limit int) (file fetched, err error) {
	err = t.withFetcher(ctx, func(f *fetcher) error {
		file, err = f.fetch(ctx, address, limit)
		return err
	})
	return file, err
}

// fetcher sends a hidden page to addresses, and takes each answer before the
// page gets it. No rule of the tab's own page can stop that.
type fetcher struct {
	turn    *turn
	session *chromium.Session
	paused  chan *pausedEvent
}

type pausedEvent struct {
	RequestID           proto.FetchRequestID
	Request             struct{ URL string }
	ResponseErrorReason string
	ResponseStatusCode  int
	ResponseHeaders     []struct{ Name, Value string }
}

func (e *pausedEvent) header(name string) string {
	for _, header := range e.ResponseHeaders {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}

func (t *turn) withFetcher(ctx context.Context, use func(*fetcher) error) error {
	return t.profile.withHiddenPage(ctx, func(session *chromium.Session) error {
		f := &fetcher{turn: t, session: session, paused: make(chan *pausedEvent, 1)}
		chromium.On(session, "Fetch.requestPaused", func(event *pausedEvent) {
			if event.ResponseStatusCode/100 == 3 && event.header("Location") != "" {
				session.Send(proto.FetchContinueRequest{RequestID: event.RequestID})
				return
			}
			select {
			case f.paused <- event:
			default:
			}
		})
		session.Send(proto.NetworkEnable{})
		session.Send(proto.NetworkSetBypassServiceWorker{Bypass: true})
		t.profile.settings.apply(session)
		patterns := []*proto.FetchRequestPattern{{RequestStage: proto.FetchRequestStageResponse}}
		if err := session.Do(ctx, proto.FetchEnable{Patterns: patterns}, nil); err != nil {
			return err
		}
		return use(f)
	})
}

func (f *fetcher) fetch(ctx context.Context, address string, limit int) (_ fetched, err error) {
	if strings.HasPrefix(address, "blob:") {
		if address, err = f.turn.page.ReadLocal(ctx, address, limit); err != nil {
			return fetched{}, err
		} else if address == "" {
			return fetched{}, wire.Fail(wire.CodePageRefused, "The page does not give out that blob, or it is too large",
				"Click the link instead.")
		}
	}
	switch {
	case strings.HasPrefix(address, "data:"):
		return decodeDataURL(address)
	case !isWeb(address):
		return fetched{}, wire.Usage("Only http, https, blob and data addresses can be downloaded", "Check the link.")
	}
	navigate := proto.PageNavigate{URL: address, TransitionType: proto.PageTransitionTypeTyped}
	if referrer := f.turn.currentURL(); isWeb(referrer) {
		navigate.Referrer, navigate.ReferrerPolicy = referrer, proto.PageReferrerPolicyStrictOriginWhenCrossOrigin
	}
	navigation := f.session.Send(navigate)
	var reply struct{ ErrorText string }
	select {
	case event := <-f.paused:
		if event.ResponseErrorReason == "" {
			defer navigation.Wait(ctx, nil) //nolint:errcheck // It is aborted on purpose.
			defer f.session.Send(proto.FetchFailRequest{RequestID: event.RequestID, ErrorReason: "Aborted"})
			return f.read(ctx, event, limit)
		}
		address = event.Request.URL
		f.session.Send(proto.FetchContinueRequest{RequestID: event.RequestID})
	case <-navigation.Done():
	case <-ctx.Done():
	}
	if err := navigation.Wait(ctx, &reply); err != nil {
		return fetched{}, err
	}
	return fetched{}, f.turn.profile.loadFailure(address, reply.ErrorText)
}

func (f *fetcher) read(ctx context.Context, event *pausedEvent, limit int) (fetched, error) {
	if status := event.ResponseStatusCode; status/100 != 2 {
		return fetched{}, wire.Fail(wire.CodeNavigation,
			fmt.Sprintf("Could not download %s: the server answered %d", showURL(event.Request.URL), status),
			"Check the address, and that you are signed in.")
	}
	size, sizeUnknown := strconv.Atoi(event.header("Content-Length"))
	if size > limit {
		return fetched{}, errFileTooLarge
	}
	var body struct{ Stream proto.IOStreamHandle }
	var data []byte
	err := f.session.Do(ctx, proto.FetchTakeResponseBodyAsStream{RequestID: event.RequestID}, &body)
	if err == nil {
		data, err = readStream(ctx, f.session, body.Stream, limit)
	}
	_, refused := errors.AsType[*chromium.Error](err)
	if refused || err == nil && sizeUnknown == nil && event.header("Content-Encoding") == "" && len(data) < size {
		err = wire.Fail(wire.CodeNavigation, "The download of "+showURL(event.Request.URL)+" broke off", "Try again.")
	}
	if err != nil {
		return fetched{}, err
	}
	_, disposition, _ := mime.ParseMediaType(event.header("Content-Disposition"))
	name := disposition["filename"]
	if parsed, err := url.Parse(event.Request.URL); err == nil && name == "" {
		name = parsed.Path
	}
	return newFetched(name, event.header("Content-Type"), data), nil
}

// readStream reads one of Chromium's streams in pieces that hold up nobody else's calls.
func readStream(ctx context.Context, session *chromium.Session, handle proto.IOStreamHandle, limit int) ([]byte, error) {
	defer session.Send(proto.IOClose{Handle: handle})
	data := []byte{}
	for {
		var piece proto.IOReadResult
		err := session.Do(ctx, proto.IORead{Handle: handle, Size: new(256 << 10)}, &piece)
		if err == nil && piece.Base64Encoded {
			data, err = base64.StdEncoding.AppendDecode(data, []byte(piece.Data))
		} else {
			data = append(data, piece.Data...)
		}
		switch {
		case err != nil:
			return nil, err
		case len(data) > limit:
			return nil, errFileTooLarge
		case piece.EOF:
			return data, nil
		}
	}
}

func decodeDataURL(address string) (fetched, error) {
	mimeType, content, found := strings.Cut(strings.TrimPrefix(address, "data:"), ",")
	if unescaped, err := url.PathUnescape(content); err == nil {
		content = unescaped
	}
	data := []byte(content)
	var err error
	mimeType, encoded := strings.CutSuffix(mimeType, ";base64")
	if encoded {
		data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.ReplaceAll(content, " ", ""), "="))
	}
	if err != nil || !found {
		return fetched{}, wire.Fail(wire.CodePageRefused, "The data address is damaged", "Check the link.")
	}
	return newFetched("", mimeType, data), nil
}
