package grade

import (
	"testing"

	"agentos/internal/domain"
)

func TestAChangeToAnyCIIsOfHighRisk(t *testing.T) {
	for path, want := range map[string]domain.Level{
		".github/workflows/ci.yml": domain.High, ".forgejo/workflows/ci.yml": domain.High, "azure-pipelines.yml": domain.High, "tools/lint/action.yml": domain.High,
		"agentos.yml": domain.High, "docs/CODEOWNERS": domain.High, "db/migrate/1.rb": domain.Moderate,
		"docs/workflows/ci.yml": domain.Low, ".github/ISSUE_TEMPLATE/bug.md": domain.Low,
	} {
		if risk := RiskOfChange([]domain.FileChange{{Path: path, Added: 1}}); risk.Class != want {
			t.Errorf("%s: got %v, want %s", path, risk, want)
		}
	}
}
