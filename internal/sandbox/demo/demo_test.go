package demo

import (
	"context"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
)

// run returns the story, and checks that no file outlasts it.
func run(ctx context.Context, t *testing.T, listen string) (string, error) {
	t.Helper()
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var story, log strings.Builder
	err := Run(ctx, Options{Listen: listen, Exit: true, Stdout: &story, Stderr: &log})
	if left, _ := os.ReadDir(temp); len(left) > 0 || log.Len() > 0 {
		t.Errorf("the demo left %v, and logged %q", left, &log)
	}
	return story.String(), err
}

func TestTellsEveryStep(t *testing.T) {
	story, err := run(t.Context(), t, AnyPort)
	if err != nil {
		t.Fatalf("%v\n%s", err, story)
	}
	for _, step := range steps {
		if !strings.Contains(story, step.title) {
			t.Errorf("the story lacks %q", step.title)
		}
	}
	if words := len(regexp.MustCompile(`\S*\w\S*`).FindAllString(story, -1)); words > 300 {
		t.Errorf("the story has %d words, too many for a minute:\n%s", words, story)
	}
}

func TestFailsWhereTheServerContradictsTheStory(t *testing.T) {
	told := steps
	t.Cleanup(func() { steps = told })
	steps = []step{{"A lost webhook", func(ctx context.Context, s *story) {
		s.subscribe(subscriber, monthly, 5)
		s.expect(ctx, subscriber, "team", "seats 5")
		s.printf("All is well.")
	}}}
	story, err := run(t.Context(), t, AnyPort)
	if err == nil || !strings.Contains(err.Error(), "org_42 has plan team: seats 5, and it is not so") {
		t.Errorf("Run = %v", err)
	}
	if !strings.HasSuffix(story, "= org_42 has plan free: seats 1\n") {
		t.Errorf("the story should end with the real answer:\n%s", story)
	}
}

func TestExplainsAnAddressThatItCannotUse(t *testing.T) {
	taken, err := net.Listen("tcp", AnyPort)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for address, want := range map[string]string{
		taken.Addr().String(): "leave out --listen",
		":0":                  "loopback only",
		"8080":                "loopback only",
	} {
		if _, err := run(t.Context(), t, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("on %q: %v, want %q", address, err, want)
		}
	}
}
