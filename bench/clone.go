package main

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"modernc.org/sqlite"
)

// cloneEvery spreads 100,000 runs over 23 days, so that retention has pruned none and each report of a month covers them all.
const cloneEvery = 20 * time.Second

// recasting gives the ids of the run that is being copied new ones.
var recasting *strings.Replacer

func init() {
	sqlite.MustRegisterScalarFunction("recast", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		return recasting.Replace(args[0].(string)), nil
	})
}

// clone fills a home whose server is not running with older copies of real runs, taken in turn. It copies every row of
// a run under new ids. The hashes of the events stay as they are, so only the originals have a chain that verifies.
func (r *rig) clone(home string, originals []string, copies int) (tasks, events int) {
	db := must(sql.Open("sqlite", "file:"+r.path(home+"/agentos.db")+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-1000000)"))
	defer db.Close()
	tx := must(db.BeginTx(r.ctx, nil))
	column := func(query string, args ...any) (values []string) {
		rows := must(tx.QueryContext(r.ctx, query, args...))
		defer rows.Close()
		for rows.Next() {
			values = append(values, "")
			check(rows.Scan(&values[len(values)-1]))
		}
		check(rows.Err())
		return values
	}
	ids := map[string][]string{}
	var inserts []*sql.Stmt
	for _, table := range column("SELECT name FROM sqlite_schema WHERE type = 'table'") {
		names, owner := column("SELECT name FROM pragma_table_info($1)", table), "run_id"
		if table == "runs" {
			owner = "id"
		} else if !slices.Contains(names, owner) {
			continue
		}
		values := slices.Clone(names)
		for i, name := range names {
			switch {
			case name == "id" || name == "doc" || strings.HasSuffix(name, "_id"):
				values[i] = "recast(" + name + ")"
			case name == "at" || strings.HasSuffix(name, "_at"):
				values[i] = fmt.Sprintf("max(0, %s - $2)", name)
			}
		}
		for _, run := range originals {
			if slices.Contains(names, "id") {
				ids[run] = append(ids[run], column("SELECT id FROM "+table+" WHERE "+owner+" = $1", run)...)
			}
		}
		// Not every table has an index by run.
		must(tx.ExecContext(r.ctx, fmt.Sprintf("CREATE TEMP TABLE original_%s AS SELECT * FROM %[1]s", table)))
		inserts = append(inserts, must(tx.PrepareContext(r.ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM original_%[1]s WHERE %[4]s = $1",
			table, strings.Join(names, ","), strings.Join(values, ","), owner))))
	}
	inserts = append(inserts, must(tx.PrepareContext(r.ctx, `INSERT INTO balances SELECT recast(scope), spent_cost, spent_tokens, 0, 0 FROM balances WHERE scope = 'run:' || $1 AND $2 > 0`)))
	for n := copies; n > 0; n-- {
		run := originals[n%len(originals)]
		var pairs []string
		for _, id := range ids[run] {
			hash := fnv.New64()
			fmt.Fprint(hash, n, id, n)
			pairs = append(pairs, id, id[:2]+strconv.FormatUint(hash.Sum64(), 32))
		}
		recasting = strings.NewReplacer(pairs...)
		for _, insert := range inserts {
			must(insert.ExecContext(r.ctx, run, int64(n)*cloneEvery.Microseconds()))
		}
	}
	check(tx.QueryRowContext(r.ctx, "SELECT (SELECT count(*) FROM tasks), (SELECT count(*) FROM events)").Scan(&tasks, &events))
	check(tx.Commit())
	syscall.Sync() // or the server's first commit would wait for all of this
	return tasks, events
}
