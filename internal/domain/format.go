package domain

// Format numbers the layout of a home: its database and its files, and with them a backup. A release
// opens every format up to its own. To raise it, see "Formats" in docs/operations.md.
//
//	1: the first release
const Format = 1

// CheckFormat refuses what a later release has written. what names it, such as "the database".
func CheckFormat(what string, format int64) error {
	if format <= Format {
		return nil
	}
	return Problemf(CodeConflict, "%s has format %d, from a newer agentos; this one reads up to format %d", what, format, Format).
		Then("Upgrade agentos. Nothing was changed.")
}
