package mcp_test

import (
	_ "embed"
	"os"
	"os/exec"
	"testing"

	"pairhub/hub/hubtest"
	"pairhub/hub/hubtest/npm"
	"pairhub/hub/wire"
)

//go:embed testdata/login.js
var loginScript string

func TestTheTypeScriptClientSignsIn(t *testing.T) {
	shop, packages := hubtest.NewShop(t), npm.Dir(t)
	signIn := func(t *testing.T, env ...string) {
		node := exec.CommandContext(hubtest.Context(t), "node", "--input-type=module", "--eval", loginScript)
		node.Dir, node.Env = packages, append(env, "SHOP="+shop.URL, "PASSWORD="+hubtest.Password)
		result := hubtest.Finish(node)
		if result.Exit != 0 {
			t.Fatalf("exit %d\n%s%s", result.Exit, result.Stdout, result.Stderr)
		}
		hubtest.Contains(t, result.Stdout, "Signed in as ada", "picture: image/png")
		hubtest.Lacks(t, result.Stdout, hubtest.Password)
	}
	t.Run("through stdio", func(t *testing.T) {
		signIn(t, append(hubtest.NewProgram(t).Environment(), "PROGRAM="+hubtest.Binary(t))...)
	})
	t.Run("through the tunnel listener", func(t *testing.T) {
		agent := hubtest.Start(t).PairRemote(wire.PairRequest{Domains: []string{"127.0.0.1"}})
		signIn(t, append(os.Environ(), "ENDPOINT="+agent.URL+"/mcp", "TOKEN="+agent.Token)...)
	})
}
