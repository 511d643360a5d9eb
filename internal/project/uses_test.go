package project_test

import (
	"slices"
	"testing"

	"agentos/internal/project"
	"agentos/internal/project/catalog"
)

func TestASubscriptionIsAUseOfItsSecret(t *testing.T) {
	loaded, err := catalog.Load([]byte("project: acme\nagents:\n  writer: {subscription: my-plan}\n  reader: {}\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	if users := project.UsesOf(loaded)["secrets"]["my-plan"]; !slices.Equal(users, []string{"writer"}) {
		t.Errorf("it is used by %v", users)
	}
}
