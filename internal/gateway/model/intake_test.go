package model

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// stalledBody counts the uploads that have begun, and sends nothing until ctx ends.
type stalledBody struct {
	ctx   context.Context
	begun *atomic.Int64
}

func (s stalledBody) Read([]byte) (int, error) {
	s.begun.Add(1)
	<-s.ctx.Done()
	return 0, io.ErrUnexpectedEOF
}

func TestLargeRequestsShareOneBoundAndLetSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var begun atomic.Int64
		upload := func(in *intake) {
			// Of unknown length, so it counts as the largest.
			_, _, _ = in.read(ctx, httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", stalledBody{ctx, &begun}))
		}
		for doors := range int64(6) {
			in := newIntake()
			go upload(in)
			go upload(in)
			if synctest.Wait(); begun.Load() != min(doors+1, 4) {
				t.Errorf("%d doors are reading %d large requests", doors+1, begun.Load())
			}
		}

		body, release, err := newIntake().read(ctx, httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}")))
		if err != nil || body != "{}" {
			t.Fatalf("a small request got %q, %v", body, err)
		}
		release()

		cancel()
		if synctest.Wait(); !largeRequests.TryAcquire(4 * MaxRequestBytes) {
			t.Fatal("failed uploads still count against the bound")
		}
		largeRequests.Release(4 * MaxRequestBytes)
	})
}
