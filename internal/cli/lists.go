package cli

import (
	"context"
	"net/url"
	"strconv"

	"github.com/spf13/pflag"

	"agentos/internal/client"
	"agentos/internal/store"
)

// listFlags adds the flags of a list that can be searched, and returns the query that they make.
func listFlags(flags *pflag.FlagSet) func() url.Values {
	page, search := pageFlags(flags), flags.StringP("search", "q", "", "only those whose text holds this `TEXT`")
	return func() url.Values {
		query := page()
		query.Set("q", *search)
		return query
	}
}

func pageFlags(flags *pflag.FlagSet) func() url.Values {
	status := flags.String("status", "", "only those with this `STATUS`")
	cursor := flags.String("cursor", "", "go on from the page that printed this `CURSOR`")
	limit := flags.Int("limit", 50, "list at most `N`")
	return func() url.Values {
		return url.Values{"status": {*status}, "cursor": {*cursor}, "limit": {strconv.Itoa(*limit)}}
	}
}

// printPage prints a list as a table, or says empty.
func printPage[T any](s *session, page store.Page[T], empty string, heads []string, row func(T) []string) error {
	if len(page.Items) == 0 {
		return s.print(page, empty)
	}
	rows := [][]string{heads}
	for _, item := range page.Items {
		rows = append(rows, row(item))
	}
	text := table(rows...)
	if page.Next != "" {
		text += "\n\nThere are more. Add: --cursor " + page.Next
	}
	return s.print(page, text)
}

func allPages[T any](ctx context.Context, c *connection, path string, query url.Values) (store.Page[T], error) {
	all := store.Page[T]{Items: []T{}}
	for {
		page, err := client.Get[store.Page[T]](ctx, c.Client, path+"?"+query.Encode())
		if all.Items = append(all.Items, page.Items...); err != nil || page.Next == "" {
			return all, err
		}
		query.Set("cursor", page.Next)
	}
}
