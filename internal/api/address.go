package api

import (
	"net/http"
	"net/url"

	"agentos/internal/domain"
)

// textual refuses an address that PostgreSQL would fail on, as its parts become those of queries.
func textual(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery) // a broken pair reaches no route
		if !domain.IsText(r.URL.Path) || !domain.IsText(query) {
			writeError(w, domain.Problemf(domain.CodeInvalid, "the address holds a NUL byte, or is not valid UTF-8").Then("Percent-encode plain text."))
			return
		}
		next.ServeHTTP(w, r)
	})
}
