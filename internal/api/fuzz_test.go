package api

import (
	"strings"
	"testing"
)

func FuzzAStreamResumesWhereItSaysThatItIs(f *testing.F) {
	f.Add("r-1:5 r-2:0", "")
	f.Add("r-1:5 r-2:0", "7,+9")
	f.Add("r-1:-1 r-1:2 r\n:3", "1")
	f.Fuzz(func(t *testing.T, runs, lastID string) {
		in := streamInput{Runs: strings.Split(runs, " "), LastEventID: lastID}
		positions, err := in.positions()
		if err != nil {
			return
		}
		in.LastEventID = (&viewer{positions: positions}).id()
		resumed, err := in.positions()
		for i, p := range positions {
			if err != nil || resumed[i] != p || p.seq < 0 || strings.Trim(in.LastEventID, "0123456789,") != "" {
				t.Fatalf("%+v resumes from %q as %+v (%v)", positions, in.LastEventID, resumed, err)
			}
		}
	})
}
