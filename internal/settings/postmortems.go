package settings

import (
	"errors"
	"slices"

	"agentos/internal/domain"
)

// When a postmortem gets a reviewer that nobody asked for.
const (
	ReviewNever  = "never" // nor when the operator asks
	ReviewAsked  = "asked"
	ReviewCostly = "costly" // also the operator's own work that failed after costing two reviews, if its cap has room for one
	ReviewAlways = "always" // also any other, but one a day for each trigger or schedule
)

// Postmortems bound what is spent on looking back.
type Postmortems struct {
	Review      string  `yaml:"review" json:"review" enum:"never,asked,costly,always"`
	Budget      Dollars `yaml:"budget" json:"budget"`           // of one review
	DailyBudget Dollars `yaml:"dailyBudget" json:"dailyBudget"` // of all, per UTC day
}

var defaultPostmortems = Postmortems{Review: ReviewCostly, Budget: Dollars(50 * domain.Cent), DailyBudget: Dollars(3 * domain.Dollar)}

func (p Postmortems) check() error {
	if !slices.Contains([]string{ReviewNever, ReviewAsked, ReviewCostly, ReviewAlways}, p.Review) || p.Budget <= 0 || p.DailyBudget < p.Budget {
		return errors.New("postmortems needs a review of never, asked, costly or always, a budget above zero, and a dailyBudget of at least that")
	}
	return nil
}
