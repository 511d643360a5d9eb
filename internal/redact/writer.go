package redact

import (
	"bytes"
	"io"
)

// Writer returns a writer that passes text on to w without secrets, however they
// are split across writes. It holds back only a tail that could begin one. Close
// writes that tail and leaves w open. It is not safe for concurrent use.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return &writer{redactor: r, to: w} }

type writer struct {
	redactor *Redactor
	to       io.Writer
	// window is the held tail, after enough earlier text to recognise wrapped lines.
	window  []byte
	scanned int // every secret that starts before window[scanned] is found
	done    int // window[:done] is written or replaced
	out     bytes.Buffer
}

func (w *writer) Write(data []byte) (int, error) {
	w.window = append(w.window, data...)
	if err := w.drain(false); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *writer) Close() error { return w.drain(true) }

func (w *writer) drain(final bool) error {
	spans, undecided := w.redactor.find(w.window, w.scanned, final)
	w.out.Reset()
	w.done = replace(&w.out, w.window, w.done, spans)
	if w.done < undecided {
		w.out.Write(w.window[w.done:undecided])
		w.done = undecided
	}

	drop := max(0, undecided-minWrapWidth)
	w.window = append(w.window[:0], w.window[drop:]...)
	w.scanned, w.done = undecided-drop, w.done-drop

	_, err := w.out.WriteTo(w.to)
	return err
}
