package page_test

import (
	"testing"

	"pairhub/browser/browsertest"
)

func TestMain(m *testing.M) { browsertest.Main(m) }
