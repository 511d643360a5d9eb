package app

import (
	"io"
	"log/slog"
	"net/url"
	"os"

	"agentos/internal/cli"
	"agentos/internal/redact"
)

func startLog(logs cli.Logs, redactor *redact.Redactor) {
	var handler slog.Handler = slog.NewTextHandler(redacting{redactor, logs.Log}, nil)
	if logs.JSON {
		handler = slog.NewJSONHandler(redacting{redactor, logs.Log}, nil)
	}
	slog.SetDefault(slog.New(handler))
}

// redacting is for a log, which writes each line whole.
type redacting struct {
	redactor *redact.Redactor
	to       io.Writer
}

func (r redacting) Write(line []byte) (int, error) {
	_, err := r.to.Write(r.redactor.Bytes(line))
	return len(line), err
}

// newRedactor knows the credentials in the server's environment, whether or not it uses them.
func newRedactor(options cli.ServeOptions) *redact.Redactor {
	redactor := redact.New()
	redactor.Add(options.ClusterKey)
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "XAI_API_KEY"} {
		redactor.Add(os.Getenv(name))
	}
	// With its user, since a password alone may be a common word such as "postgres".
	for _, address := range []string{options.DatabaseURL, os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"), os.Getenv("HTTP_PROXY"), os.Getenv("http_proxy")} {
		if parsed, err := url.Parse(address); err == nil {
			if _, has := parsed.User.Password(); has {
				redactor.Add(parsed.User.String() + "@" + parsed.Host)
			}
		}
	}
	return redactor
}
