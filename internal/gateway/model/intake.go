package model

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// MaxRequestBytes is the size of the largest request.
const MaxRequestBytes = 64 << 20

const (
	// smallRequest is the least that a call counts for, which makes 64 calls at once per door.
	smallRequest  = 1 << 20
	uploadTimeout = 2 * time.Minute
)

// largeRequests bounds the bytes of larger requests over all doors, since memory
// belongs to the process. One door can take a quarter of it.
var largeRequests = semaphore.NewWeighted(4 * MaxRequestBytes)

var errTooLarge = refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", MaxRequestBytes>>20)

// intake bounds the request bodies that one door has in memory. Requests beyond it wait, unread.
type intake struct{ bytes *semaphore.Weighted }

func newIntake() *intake { return &intake{semaphore.NewWeighted(MaxRequestBytes)} }

// read returns r's body, which counts against the bounds until release is called.
func (in *intake) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (body string, release func(), err error) {
	size := r.ContentLength
	switch {
	case r.Header.Get("Content-Encoding") != "":
		return "", nil, refuse(http.StatusUnsupportedMediaType, "compressed requests are not supported")
	case size > MaxRequestBytes:
		return "", nil, errTooLarge
	case size < 0:
		size = MaxRequestBytes
	}
	own, shared := weights(size)
	if err := in.bytes.Acquire(ctx, own); err != nil {
		return "", nil, err
	}
	if shared > 0 { // even an empty claim would queue behind the large ones
		if err := largeRequests.Acquire(ctx, shared); err != nil {
			in.bytes.Release(own)
			return "", nil, err
		}
	}
	keep := func(keptOwn, keptShared int64) {
		in.bytes.Release(own - keptOwn)
		largeRequests.Release(shared - keptShared)
		own, shared = keptOwn, keptShared
	}
	if body, err = readBody(ctx, w, r); err != nil {
		keep(0, 0)
		return "", nil, err
	}
	keep(weights(int64(len(body))))
	return body, func() { keep(0, 0) }, nil
}

// weights returns what a request counts for in its own door and in largeRequests.
func weights(size int64) (own, shared int64) {
	if size <= smallRequest {
		return smallRequest, 0
	}
	return size, size
}

func readBody(ctx context.Context, w http.ResponseWriter, r *http.Request) (string, error) {
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(uploadTimeout))
	if err := ctx.Err(); err != nil {
		return "", err // the deadline above may have undone the one that Close set
	}
	var body strings.Builder
	body.Grow(int(max(r.ContentLength, 0)))
	_, err := io.Copy(&body, http.MaxBytesReader(w, r.Body, MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", errTooLarge
	}
	if err != nil {
		return "", &failure{status: http.StatusBadRequest, message: "the request did not arrive whole"}
	}
	_ = conn.SetReadDeadline(time.Time{})
	return body.String(), nil
}
