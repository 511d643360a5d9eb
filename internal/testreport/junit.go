package testreport

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"agentos/internal/domain"
)

// junitSuite is a testsuites or a testsuite element. Node's runner puts cases directly in the former.
type junitSuite struct {
	XMLName    xml.Name
	Name       string       `xml:"name,attr"`
	Failures   string       `xml:"failures,attr"`
	Errors     string       `xml:"errors,attr"`
	Suites     []junitSuite `xml:"testsuite"`
	Cases      []junitCase  `xml:"testcase"`
	Properties []struct {
		Name string `xml:"name,attr"`
	} `xml:"properties>property"`
}

type junitCase struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"classname,attr"`
	File    string    `xml:"file,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

type junitFile struct {
	digest   [sha256.Size]byte
	language string // of the runner that wrote it, where that shows
	tests    tally
}

// junitWriters recognises a report's language from the names of its suites, properties and files.
var junitWriters = []struct {
	language string
	mark     *regexp.Regexp
}{
	{"go", regexp.MustCompile(`^go\.version$`)},
	{"python", regexp.MustCompile(`^pytest$|\.py$`)},
	{"rust", regexp.MustCompile(`^nextest-run$`)},
	{"javascript", regexp.MustCompile(`^(jest tests|vitest tests|Mocha Tests)$|\.[cm]?[jt]sx?$`)},
}

// AddJUnit adds a JUnit XML report. Tests that the runner also printed are counted once, and so is
// a copy of an earlier report. Anything else is refused with a *domain.Problem and changes nothing.
func (p *Parser) AddJUnit(document []byte) error {
	var root junitSuite
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(document, []byte{0x1b}, nil))) // raw colours are common, and illegal
	decoder.CharsetReader = charset.NewReaderLabel
	const next = "Have the test runner write JUnit XML, with a testsuite or testsuites element at the top."
	if err := decoder.Decode(&root); err != nil {
		return domain.Problemf(domain.CodeInvalid, "the test report is not XML: %v", err).Then(next)
	}
	if name := root.XMLName.Local; name != "testsuites" && name != "testsuite" {
		return domain.Problemf(domain.CodeInvalid, "the test report begins with <%s>", name).Then(next)
	}
	file := junitFile{digest: sha256.Sum256(document)}
	if !slices.ContainsFunc(p.junit, func(other junitFile) bool { return other.digest == file.digest }) {
		file.readSuite(root)
		if p.junitNames >= maxNames { // Report could hold no more
			file.tests.names = nil
		}
		p.junitNames, file.tests.repeats = p.junitNames+len(file.tests.names), nil
		p.junit = append(p.junit, file)
	}
	return nil
}

func (f *junitFile) readSuite(suite junitSuite) {
	f.noteWriter(suite.Name)
	for _, property := range suite.Properties {
		f.noteWriter(property.Name)
	}
	if len(suite.Cases)+len(suite.Suites) == 0 && number(suite.Failures)+number(suite.Errors) > 0 {
		f.tests.broken = true
	}
	for _, test := range suite.Cases {
		f.noteWriter(test.File)
		if test.Class == "test" { // all that Node's runner says about itself
			f.language, test.Class = cmp.Or(f.language, "javascript"), ""
		}
		status := passed
		if test.Failure != nil || test.Error != nil {
			status = failed
		} else if test.Skipped != nil {
			status = skipped
		}
		name := strings.TrimSpace(test.Name)
		if group := clip(strings.TrimSpace(cmp.Or(test.Class, suite.Name)), maxNameLength); group != "" && group != name {
			name = group + "." + name
		}
		f.tests.recordNumbered(name, status)
	}
	for _, inner := range suite.Suites {
		f.readSuite(inner)
	}
}

func (f *junitFile) noteWriter(mark string) {
	for _, writer := range junitWriters {
		if f.language == "" && writer.mark.MatchString(mark) {
			f.language = writer.language
		}
	}
}

// isFrom reports whether the file repeats what a runner printed.
func (f junitFile) isFrom(r runner) bool {
	if f.language != "" {
		return f.language == r.language
	}
	printed := r.result().names
	for name := range f.tests.names {
		if _, ok := printed[name]; ok {
			return true
		}
	}
	return false
}

func mergeFiles(files []junitFile) *tally {
	var all tally
	for _, file := range files {
		all.broken = all.broken || file.tests.broken
		all.absorb(&file.tests, "")
	}
	return &all
}
