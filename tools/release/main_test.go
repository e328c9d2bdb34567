package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestAMutantThatSurvivesStopsTheRelease(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("install bash")
	}
	t.Chdir(t.TempDir())
	if err := os.Mkdir(".ci", 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(".ci/mutants", []byte("exit 3"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := release("v1.2.3", "dist", ""); err == nil || !strings.Contains(err.Error(), ".ci/mutants: exit status 3") {
		t.Errorf("got %v, want the mutants' failure", err)
	}
	if _, err := os.Stat("dist"); err == nil {
		t.Error("it made the folder for the archives")
	}
}
