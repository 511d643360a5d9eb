package store

import (
	"database/sql/driver"
	"strings"

	"modernc.org/sqlite"
)

// SQLite gets PostgreSQL's strpos, as far as telling whether a text holds another. Its own LIKE takes twice as long.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction("strpos", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		part, _ := args[1].(string)
		return int64(strings.Index(text, part) + 1), nil
	})
}
