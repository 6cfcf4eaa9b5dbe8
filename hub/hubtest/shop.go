package hubtest

import (
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"

	"pairhub/browser/browsertest"
)

//go:embed shop.html
var shopFiles embed.FS

// Password signs anyone in to the shop.
const Password = "correct-horse-battery"

// Shop is a small site with a login (/login), a page that says who is signed in
// (/), an order form (/order) and a download behind the login (/invoice.csv).
type Shop struct {
	*browsertest.Site
	// Mux takes more routes.
	Mux *http.ServeMux

	mu     sync.Mutex
	orders []url.Values
}

// NewShop serves a shop until the test ends.
func NewShop(t testing.TB) *Shop {
	pages := template.Must(template.ParseFS(shopFiles, "shop.html"))
	s := &Shop{Mux: http.NewServeMux()}
	show := func(page string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { _ = pages.ExecuteTemplate(w, page, userOf(r)) }
	}
	s.Mux.Handle("GET /{$}", show("home"))
	s.Mux.Handle("GET /login", show("login"))
	s.Mux.Handle("GET /order", signedIn(show("order")))
	s.Mux.Handle("GET /thanks", show("thanks"))
	s.Mux.HandleFunc("POST /login", signIn)
	s.Mux.Handle("POST /order", signedIn(s.takeOrder))
	s.Mux.Handle("GET /invoice.csv", signedIn(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write([]byte("customer\n" + userOf(r) + "\n"))
	}))
	s.Site = browsertest.Serve(t, s.Mux)
	return s
}

func userOf(r *http.Request) string {
	if cookie, err := r.Cookie("session"); err == nil {
		return cookie.Value
	}
	return ""
}

func signIn(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("password") != Password {
		http.Error(w, "Wrong password", http.StatusForbidden)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "session", Value: r.FormValue("user"), Path: "/", HttpOnly: true})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if userOf(r) == "" {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		next(w, r)
	}
}

func (s *Shop) takeOrder(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	r.PostForm.Set("user", userOf(r))
	s.mu.Lock()
	s.orders = append(s.orders, r.PostForm)
	s.mu.Unlock()
	http.Redirect(w, r, "/thanks", http.StatusSeeOther)
}

// Orders lists the forms that were sent, each with its "user".
func (s *Shop) Orders() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

// SignIn signs the caller in at the shop with that address.
func (c *Caller) SignIn(shopURL, user string) {
	c.t.Helper()
	c.Must("goto", shopURL+"/login")
	c.Must("fill", "#user", user)
	c.Must("fill", "#password", Password)
	c.Must("click", "#submit")
	Contains(c.t, c.Must("text"), "Signed in as "+user)
}
