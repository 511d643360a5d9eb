package domain

import (
	"regexp"
	"strings"
)

var imageName = regexp.MustCompile(`^[a-zA-Z0-9]+([._:/@-]+[a-zA-Z0-9]+)*$`)

// CheckImage refuses what cannot name a container image. No name at all is no error.
func CheckImage(name string) error {
	if name != "" && (len(name) > 512 || !imageName.MatchString(name) || strings.Contains(name, "/.")) {
		return Problemf(CodeInvalid, "%q cannot name an image", name).Then("Write it as for docker pull, such as golang:1.26-bookworm.")
	}
	return nil
}
