package ecosystem

import (
	"regexp"
	"slices"
)

var cargoWorkspace = regexp.MustCompile(`(?m)^\s*\[workspace[\].]`)

func planRust(repo *repository) Plan {
	var roots []string
	for _, crate := range repo.folders(named("Cargo.toml")) {
		nested := slices.ContainsFunc(roots, func(root string) bool { return below(root, crate) })
		if !nested || repo.has(crate, "Cargo.lock") || cargoWorkspace.Match(repo.read(crate, "Cargo.toml")) {
			roots = append(roots, crate)
		}
	}
	if len(roots) == 0 {
		return Plan{}
	}
	plan := Plan{
		Names: []string{"rust"},
		Hosts: []string{"index.crates.io", "static.crates.io", "crates.io"},
		Path:  []string{home + "/.cargo/bin"},
		// rustup cannot install into the read-only toolchains; this way it names the missing one.
		Env:      map[string]string{"CARGO_HOME": home + "/.cargo", "RUSTUP_AUTO_INSTALL": "0"},
		Programs: []string{"cargo"},
		// target/ stays in the checkout, where its old mtimes make cargo rebuild the project's crates.
		SourceSafe: true,
	}
	for _, root := range limited(roots) {
		plan.Setup += script(root,
			"cargo fetch",
			"cargo build --tests --keep-going >/dev/null 2>&1 || true # compiles the tests, runs none")
	}
	return plan
}
