package hub_test

import (
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// signInByGet leaves the agent at an address that holds its password.
func signInByGet(t *testing.T, agent *hubtest.Caller) (tabID int) {
	t.Helper()
	site := browsertest.Serve(t, browsertest.Pages{"/": `<form><input name="x" type="password"><button>Go</button></form>`})
	agent.Must("goto", site.URL)
	agent.Must("fill", "input", hubtest.Password)
	return agent.Reply("click", "button").TabID
}

func TestTheOperatorsCommandInAnAgentsTabLogsNoneOfItsSecrets(t *testing.T) {
	h := hubtest.Start(t)
	tab := signInByGet(t, h.Pair(named("agent")))
	_, err := h.Root.Do(t.Context(), wire.Request{Command: "text", TabID: tab})
	check(t, err)
	hubtest.Lacks(t, asJSON(t, h.Root.Log()), hubtest.Password)
}

func TestAPasswordInASavedAddressStaysSecretAfterARestart(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(named("agent"))
	signInByGet(t, agent)
	h.Restart()
	agent.Must("text")
	hubtest.Lacks(t, asJSON(t, h.Root.Log())+asJSON(t, person(t, h).Overview())+h.Root.Must("tabs"), hubtest.Password)
}

func TestALinkThatShowsItsTokenIsLoggedWithoutIt(t *testing.T) {
	h := hubtest.Start(t)
	site := browsertest.Serve(t, browsertest.Pages{"/": `<a href="#">http://a.test/reset?token=0pen-sesame</a>`})
	agent := h.Pair(named("agent"))
	agent.Must("goto", site.URL)
	agent.Must("click", "a")
	shown := asJSON(t, h.Root.Log()) + asJSON(t, person(t, h).Overview())
	hubtest.Contains(t, shown, "a.test/reset")
	hubtest.Lacks(t, shown, "0pen-sesame")
}
