package attempt

import (
	"agentos/internal/backend"
	"agentos/internal/domain"
)

// meet is told of each trouble that the model door sees, on the goroutine of the call that met it.
func (w *working) meet(trouble domain.Trouble) {
	// A harness would try a dead key again for minutes.
	if trouble.Kind == domain.TroubleCredential {
		w.end((*Ending)(new(w.model.explain(backend.Result{}))))
	}
}
