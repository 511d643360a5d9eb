package redact_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentos/internal/redact"
)

const (
	secret = `made-up "key"/é<1>?~ +x`
	token  = "aos_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func knowing(secrets ...string) *redact.Redactor {
	r := redact.New()
	for _, s := range secrets {
		r.Add(s)
	}
	return r
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func wrap(text string, width int, lineBreak string) string {
	return regexp.MustCompile(fmt.Sprintf(".{%d}", width)).ReplaceAllString(text, "${0}"+lineBreak)
}

func TestForms(t *testing.T) {
	r := knowing(secret, "short", "from-a-file\n", "overlap-abc", "abc-overlap")
	for text, want := range map[string]string{
		"a " + secret + " b":                              "a [redacted] b",
		hex.EncodeToString([]byte(secret)):                "[redacted]",
		fmt.Sprintf("%X", secret):                         "[redacted]",
		base64.StdEncoding.EncodeToString([]byte(secret)): "[redacted]",
		"?k=" + url.QueryEscape(secret):                   "?k=[redacted]",
		"/" + url.PathEscape(secret):                      "/[redacted]",
		url.UserPassword("u", secret).String():            "u:[redacted]",
		quote(secret):                                     `"[redacted]"`,
		quote(quote(secret)):                              `"\"[redacted]\""`,
		`made-up \"key\"\/\u00e9<1>?~ +x`:                 "[redacted]",
		"from-a-file.":                                    "[redacted].",
		"overlap-abc-overlap":                             "[redacted]",
		token + " " + token + "234567.":                   "[redacted] [redacted].",
		token[:len(token)-1]:                              token[:len(token)-1],
		"short " + secret[:len(secret)-1]:                 "short " + secret[:len(secret)-1],
		"":                                                "",
	} {
		if got := r.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestBase64AtEveryOffsetAndWrapping(t *testing.T) {
	r := knowing(secret)
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		for offset := range 120 {
			encoded := encoding.EncodeToString([]byte(strings.Repeat(".", offset) + secret + "and more"))
			for _, text := range []string{encoded, wrap(encoded, 76, "\n"), wrap(encoded, 64, "\r\n"), quote(wrap(encoded, 76, "\n"))} {
				if got := r.String(text); !strings.Contains(got, redact.Marker) || len(got) > len(text)-len(secret)+len(redact.Marker) {
					t.Fatalf("%q became %q", text, got)
				}
			}
		}
	}
}

// pem returns a made-up block, and the lines of its body.
func pem(label string, seed byte) (block string, lines []string) {
	body := make([]byte, 210)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(body)
	lines = strings.Fields(wrap(base64.StdEncoding.EncodeToString(body), 64, "\n"))
	return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", label, strings.Join(lines, "\n")), lines
}

func TestMultiLineSecrets(t *testing.T) {
	key, lines := pem("PRIVATE KEY", 1)
	certificate, _ := pem("CERTIFICATE", 2)
	windows := strings.ReplaceAll(key, "\n", "\r\n")
	const ordinary = `"token_uri": "https://oauth2.example.com/a/long/address/that/is/no/secret",`
	for _, secret := range []string{key, windows, certificate + key, "{\n" + ordinary + "\n\"key\": " + quote(key) + "\n}"} {
		r := knowing(secret)
		for _, text := range []string{key, windows, quote(key), quote(windows), strings.ReplaceAll(key, "\n", "\n    "), strings.ReplaceAll(key, "\n", " "), "7: " + lines[1]} {
			got := r.String(text)
			if slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(got, line) }) {
				t.Errorf("%q became %q", text, got)
			}
		}
		if text := "-----BEGIN PRIVATE KEY-----\n" + ordinary + "\n" + certificate; r.String(text) != text {
			t.Errorf("%q became %q", text, r.String(text))
		}
	}
	if got := knowing("two short\r\nlines").String("two short\nlines, two short"); got != "[redacted], two short" {
		t.Errorf("got %q", got)
	}
}

func TestEachOfManySecretsIsFoundWhereverItIs(t *testing.T) {
	r, random := redact.New(), rand.New(rand.NewPCG(2, 2))
	secrets := make([]string, 300)
	for i := range secrets {
		secrets[i] = fmt.Sprintf("%s%016x", []string{"", "same-long-prefix-"}[i%2], random.Uint64())
		r.Add(secrets[i])
	}
	for i, secret := range secrets {
		before, after := strings.Repeat("Z", i%130), strings.Repeat("Z", i%11)
		if got := r.String(before + secret + after); got != before+redact.Marker+after {
			t.Fatalf("%q became %q", secret, got)
		}
		if got := r.Locate([]byte(token + " " + secret)); !slices.Equal(got, []int{len(token) + 1}) {
			t.Fatalf("%q after a token is located at %v", secret, got)
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	for _, c := range []struct{ secret, document, want string }{
		{"nsecret-value", `{"a":"x\nsecret-value y"}`, `{"a":"x[redacted] y"}`},
		{"00e9-value", `["\u00e9-value"]`, `["[redacted]"]`},
		{`ends-with\`, `["ends-with\"x"]`, `["[redacted]x"]`},
		{"12345678", `{"n":-912345678.5e3,"m":1}`, `{"n":"[redacted]","m":1}`},
		{`abcd","efgh`, `["1abcd","efgh2",true]`, `["1[redacted]","[redacted]2",true]`},
	} {
		if got := knowing(c.secret).String(c.document); got != c.want {
			t.Errorf("%s became %s, want %s", c.document, got, c.want)
		}
	}

	// Any stretch of a document, taken as the secret, leaves it valid.
	const document = `{"a\"b":[1.5e-3,true,null,"x\\\n\u00e9é\ud83d\ude00"],"":{"k":-12345678901,"s":"\\\\\"\""}}`
	for start := range document {
		for end := start + redact.MinLength; end <= min(len(document), start+24); end++ {
			if got := knowing(document[start:end]).Bytes([]byte(document)); !json.Valid(got) {
				t.Fatalf("removing %s left %s", document[start:end], got)
			}
		}
	}
}

func TestWriterAgreesWithBytesHoweverTextIsSplit(t *testing.T) {
	r := knowing(secret, "aaaaaaaab", "overlap-abc", "abc-overlap")
	random := rand.New(rand.NewPCG(1, 1))
	wrapped := wrap(base64.StdEncoding.EncodeToString([]byte(strings.Repeat(".", 50)+secret)), 76, "\r\n")
	pieces := []string{secret, secret[:9], token, "AAAAAAAAAAAAAAAAAAAA", "aos_", "aaaa", "b", "overlap-abc", "-overlap", wrapped, "\n", " "}
	for range 2000 {
		text := []byte("log: ")
		for range random.IntN(10) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		var got bytes.Buffer
		w := r.Writer(&got)
		for rest, most := text, 1+random.IntN(40); len(rest) > 0; {
			n, err := w.Write(rest[:1+random.IntN(min(most, len(rest)))])
			if err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err, want := w.Close(), r.Bytes(text); err != nil || !bytes.Equal(got.Bytes(), want) || bytes.Contains(want, []byte(secret)) {
			t.Fatalf("%q\nstreamed %q\nat once  %q (%v)", text, got.Bytes(), want, err)
		}
	}
}

func TestWriterHoldsBackOnlyAPossibleSecret(t *testing.T) {
	var got strings.Builder
	w := knowing(secret).Writer(&got)
	for _, step := range [][2]string{
		{"a line that ends in b\n", "a line that ends in b\n"}, // b begins the secret's base64
		{"then made-", "then "},
		{"do\n", "made-do\n"},
		{"made-up", ""},
	} {
		got.Reset()
		if _, err := io.WriteString(w, step[0]); err != nil || got.String() != step[1] {
			t.Errorf("writing %q passed on %q (%v), want %q", step[0], got.String(), err, step[1])
		}
	}
	if err := w.Close(); err != nil || got.String() != "made-up" {
		t.Errorf("Close passed on %q (%v)", got.String(), err)
	}
}

func TestWriterReportsItsDestinationsError(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := io.WriteString(redact.New().Writer(writer), "text\n"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkBytes(b *testing.B) {
	text := bytes.Repeat([]byte(`{"type":"tool_result","text":"ok  \tagentos/internal/store\t0.412s\n--- PASS: TestLedger (0.03s)"}`+"\n"), 600)
	for _, secrets := range []int{1, 10, 100, 500} {
		r, random := redact.New(), rand.New(rand.NewPCG(1, 1))
		for range secrets {
			r.Add(base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%c%x%x", random.IntN(2000), random.Uint64(), random.Uint64())))
		}
		b.Run(fmt.Sprint(secrets, "-secrets"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.Bytes(text)
			}
		})
	}
}
