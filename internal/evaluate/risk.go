package evaluate

import (
	"context"
	"fmt"
	"strings"

	"agentos/internal/domain"
)

// askOperator leaves a doubt for each judgement that only the operator can give: a criterion of
// their own, the approval of a high risk, and a review where the crew has no reviewer.
func (x *examination) askOperator(ctx context.Context, f *finding, risk domain.Risk) error {
	why := fmt.Sprintf("The risk is %s: %s.", risk.Class, strings.Join(risk.Reasons, "; "))
	var doubt domain.Doubt
	switch unreviewed := !x.run.Has(domain.Reviewer); {
	case x.has(domain.EvaluatorHuman):
		doubt = domain.Doubt{Kind: domain.DoubtApproval, Summary: "The goal asks for your approval."}
	case unreviewed && x.has(domain.EvaluatorRubric):
		doubt = domain.Doubt{Kind: domain.DoubtReview, Summary: "A criterion has a rubric, and the goal has no reviewer."}
	case risk.Class.AtLeast(domain.High):
		doubt = domain.Doubt{Kind: domain.DoubtRisk, Summary: why}
	case unreviewed && risk.Class.AtLeast(domain.Moderate):
		doubt = domain.Doubt{Kind: domain.DoubtRisk, Summary: why + " The goal has no reviewer."}
	default:
		return nil
	}
	diff, err := x.attachDiff(ctx, &doubt, x.baseCommit, "result.patch")
	doubt.Detail = strings.TrimSpace(x.lastWords() + "\n\n" + diff)
	f.doubt(doubt, x.job.Attempt.Digest())
	return err
}
