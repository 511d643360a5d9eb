package secret

import (
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// MaxValue bounds a value, in bytes.
const MaxValue = 64 << 10

const maxName = 200

var (
	nameShape = regexp.MustCompile(`^\w[\w.-]*$`)
	purposes  = []string{"mcp", "repo", "env", "webhook"}
)

func checkNames(project, name string) error {
	for _, named := range [][2]string{{"project", project}, {"secret", name}} {
		if len(named[1]) > maxName || !nameShape.MatchString(named[1]) {
			return domain.Problemf(domain.CodeInvalid, "the %s's name is not valid", named[0]).
				Then("Use up to %d letters, digits, dots, dashes and underscores, starting with a letter or a digit.", maxName)
		}
	}
	return nil
}

func (s Setting) check() error {
	switch {
	case s.Value != "" && s.ProviderRef != "":
		return domain.Problemf(domain.CodeInvalid, "a secret has a value or a reference, not both").Then("Leave one out.")
	case s.ProviderRef == encrypted:
		return errUnknownProvider
	case s.Purpose != "" && !slices.Contains(purposes, s.Purpose):
		return domain.Problemf(domain.CodeInvalid, "the purpose is not known").Then("Use one of: %s.", strings.Join(purposes, ", "))
	}
	return nil
}

var errTooLong = domain.Problemf(domain.CodeTooLarge, "the value is over the limit of 64 KiB").Then("Keep only the credential in it.")

func checkValue(value string) error {
	switch length := len(strings.TrimSpace(value)); {
	case length == 0:
		return domain.Problemf(domain.CodeInvalid, "the value is empty").Then("Check what it is read from.")
	case length < redact.MinLength:
		return domain.Problemf(domain.CodeInvalid, "the value is shorter than %d bytes, too short to redact without damaging ordinary text", redact.MinLength).
			Then("Use a longer one, or a plain variable if it is no secret.")
	case len(value) > MaxValue:
		return errTooLong
	}
	return CheckText(value)
}

// CheckText refuses a value that JSON or an environment variable could not carry unchanged.
func CheckText(value string) error {
	if !domain.IsText(value) {
		return domain.Problemf(domain.CodeInvalid, "the value is not UTF-8 text").Then("Encode it first, with base64 for example.")
	}
	return nil
}
