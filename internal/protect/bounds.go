package protect

// An agent writes the files that this package reads, and the parsers of shell and JSON recurse
// without limit. A stack overflow ends the whole server, so nothing larger than these reaches them.
const (
	// maxScript bounds a shell script that is followed. A longer one is still protected itself.
	maxScript = 128 << 10
	// maxSettings and maxRust bound a file whose protected parts are told from the rest. A larger one is protected whole.
	maxSettings = 256 << 10
	maxRust     = 4 << 20
	// maxEffort bounds the bytes of scripts and recipes that are followed for one set of checks, repeats included.
	maxEffort = 4 << 20
)

// bounded is graft for files of up to limit bytes.
func (graft grafter) bounded(limit int) grafter {
	return func(donor, target string) (string, bool) {
		if max(len(donor), len(target)) > limit {
			return target, donor == target
		}
		return graft(donor, target)
	}
}

// sprawls reports whether a decoded document would grow out of all proportion when written anew,
// as TOML repeats a table's whole path in its header, and JSON indents by depth.
func sprawls(document any) bool {
	left := 16 * maxSettings
	var walk func(value any, path int)
	walk = func(value any, path int) {
		if left -= path; left < 0 {
			return
		}
		switch value := value.(type) {
		case table:
			for key, inner := range value {
				walk(inner, path+len(key)+2)
			}
		case []any:
			for _, inner := range value {
				walk(inner, path+2)
			}
		}
	}
	walk(document, 0)
	return left < 0
}
