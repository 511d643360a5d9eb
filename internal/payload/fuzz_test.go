package payload_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"agentos/internal/domain"
	"agentos/internal/payload"
)

func FuzzABodyIsJSONOrIsRefused(f *testing.F) {
	for _, body := range []string{
		"", `{"a":{"b":[1,2.5,12345678901234567890,1e999]}}`, "\ufeff[null]", "a=1&a=2&b=%ff", "payload=%7B%22a%22%3A%22%ff%22%7D", "a=%", `{"a":`, "<xml/>",
	} {
		f.Add([]byte(body), true)
		f.Add([]byte(body), false)
	}
	f.Fuzz(func(t *testing.T, body []byte, form bool) {
		content, err := payload.JSON(map[bool]string{true: "application/x-www-form-urlencoded"}[form], body)
		if err != nil {
			if !errors.As(err, new(*domain.Problem)) || json.Valid(body) {
				t.Errorf("%q is refused with: %v", body, err)
			}
			return
		}
		if !json.Valid(content) || !utf8.Valid(content) {
			t.Fatalf("%q became %q", body, content)
		}
		// A large payload is read part by part, and must mean the same.
		delivery, padding := payload.Read(content, "push"), strings.Repeat(" ", 4<<10)
		large := payload.Read(fmt.Appendf(nil, `{"a":0,"\u0061":[%s,{"b":%[2]s%[1]s,"c":{%[2]s}}]}`, content, padding), "push")
		want, err := delivery.Value(`{"a": [payload, {"b": payload, "c": {}}]}`)
		if got, largeErr := large.Value("payload"); err != nil || largeErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v (%v), and in a large payload %v (%v)", content, want, err, got, largeErr)
		}
		if holds, err := large.Value(`payload.a[1].b == payload.a[0] && has(payload.a[1].c) && !("d" in payload.a[1]) && payload.a.exists(x, size(payload.a) == 2)`); holds != true {
			t.Errorf("with %s: got %v, %v", content, holds, err)
		}
		if _, err := json.Marshal(delivery.Fields(map[string]string{"path": "payload.a.b[0]", "sum": "payload.a + payload.b", "ratio": "payload.a / 0.0"})); err != nil {
			t.Errorf("the fields of %s cannot be passed on: %v", content, err)
		}
	})
}
