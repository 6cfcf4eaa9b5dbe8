package browser_test

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	bt "pairhub/browser/browsertest"
)

func TestAServiceWorkerSendsTheHeadersAndUserAgent(t *testing.T) {
	tab, _ := visit(t, bt.Pages{
		"/":          "<p>page",
		"/worker.js": `onmessage = event => event.waitUntil(fetch('/echo').then(r => r.text()).then(text => event.source.postMessage(text)))`,
	}.With("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("X-Team"), " ", r.UserAgent())
	}))
	tab.Must("header", "X-Team: blue")
	tab.Must("useragent", "Teapot/1")
	bt.Equal(t, tab.Read("js", `new Promise(done => {
		const workers = navigator.serviceWorker
		workers.onmessage = event => done(event.data)
		workers.register('/worker.js').then(() => workers.ready).then(({active}) => active.postMessage(''))
	})`), "blue Teapot/1")
}

func TestWebRTCSendsNothingAroundTheProxy(t *testing.T) {
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	bt.OK(t, err)
	defer stun.Close()
	tab := bt.Show(t, "<p>page")
	candidates := tab.Read("js", `new Promise(done => {
		const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:`+stun.LocalAddr().String()+`'}]})
		peer.onicecandidate = event => done(event.candidate?.candidate ?? 'none')
		peer.createDataChannel('')
		peer.setLocalDescription()
	})`)
	bt.Equal(t, candidates, "none")

	// Whatever the browser had sent would be read before this.
	_, err = stun.WriteTo([]byte("first"), stun.LocalAddr())
	bt.OK(t, err)
	packet := make([]byte, 1500)
	size, _, err := stun.ReadFrom(packet)
	bt.OK(t, err)
	bt.Equal(t, string(packet[:size]), "first")
}
