package store_test

import (
	"errors"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func FuzzACursorOrASearchIsAnsweredOrRefused(f *testing.F) {
	for _, text := range []string{"", "1800000000.g-1", "1.2.r-1", "-9223372036854775808.", "x", "1e3..", `%_\ "a" OR b* NEAR(`, "\x00\xff"} {
		f.Add(text)
	}
	db := storetest.Open(f, storetest.SQLite(f))
	f.Fuzz(func(t *testing.T, text string) {
		_, listed := db.Goals(t.Context(), store.Filter{Cursor: text, Limit: 1})
		_, followed := db.Activity(t.Context(), store.Filter{Cursor: text, Limit: 1}, nil)
		for _, err := range []error{listed, followed} {
			if problem, public := errors.AsType[*domain.Problem](err); err != nil && (!public || problem.Code != domain.CodeInvalid) {
				t.Errorf("the cursor %q: %v", text, err)
			}
		}
		if _, err := db.Cards(t.Context(), store.Filter{Project: "default", Query: text, Limit: 1}, false); err != nil {
			t.Errorf("the search for %q: %v", text, err)
		}
	})
}
