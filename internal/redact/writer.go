package redact

import (
	"bytes"
	"io"
)

// Writer returns a Writer that passes text on to w.
func (r *Redactor) Writer(w io.Writer) *Writer { return &Writer{redactor: r, to: w} }

// Writer removes secrets, however they are split across writes. It holds back only
// a tail that could begin one. It is not safe for concurrent use.
type Writer struct {
	redactor *Redactor
	to       io.Writer
	// window is the held tail, after enough earlier text to recognise wrapped lines.
	window  []byte
	scanned int // every secret that starts before window[scanned] is found
	done    int // window[:done] is written or replaced
	out     bytes.Buffer
	changed bool
}

func (w *Writer) Write(data []byte) (int, error) {
	w.window = append(w.window, data...)
	if err := w.drain(false); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Close writes the held tail, and leaves the destination open.
func (w *Writer) Close() error { return w.drain(true) }

// Changed reports whether a secret has been removed.
func (w *Writer) Changed() bool { return w.changed }

func (w *Writer) drain(final bool) error {
	spans, undecided := w.redactor.find(w.window, w.scanned, final)
	w.changed = w.changed || len(spans) > 0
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
