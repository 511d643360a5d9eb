package store

import (
	"database/sql/driver"
	"strings"

	"modernc.org/sqlite"
)

// SQLite gets PostgreSQL's strpos, as far as telling whether a text holds another. Its own LIKE takes twice as long.
func init() {
	sqlite.MustRegisterFunction("strpos", &sqlite.FunctionImpl{
		NArgs: 2, Deterministic: true, VolatileArgs: true, // it keeps neither text, so they need no copy
		Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			text, _ := args[0].(string)
			part, _ := args[1].(string)
			return int64(strings.Index(text, part) + 1), nil
		},
	})
}
