package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	project = os.DirFS("../../..")

	fenced    = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^)\s#]*)#?([^)\s]*)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

// pages returns the prose of every Markdown file, by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			var text []byte
			text, err = fs.ReadFile(project, name)
			all[name] = fenced.ReplaceAllString(strings.ReplaceAll(string(text), "\r", ""), "")
		}
		return err
	})
	if err != nil || all["README.md"] == "" {
		t.Fatalf("the pages cannot be read: %v", err)
	}
	return all
}

func anchors(page string) (slugs []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return slugs
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for name, page := range all {
		for _, l := range link.FindAllStringSubmatch(page, -1) {
			target := path.Join(path.Dir(name), l[1])
			if l[1] == "" {
				target = name
			}
			switch _, err := fs.Stat(project, target); {
			case strings.Contains(l[1], "://"):
			case err != nil:
				t.Errorf("%s links to %s, which is not there", name, target)
			case l[2] != "" && !slices.Contains(anchors(all[target]), l[2]):
				t.Errorf("%s links to %s#%s, which is no heading there", name, target, l[2])
			}
		}
	}
}

func TestTheContentsListEveryPage(t *testing.T) {
	all := pages(t)
	for name := range all {
		if page, inManual := strings.CutPrefix(name, "docs/"); inManual && page != "README.md" && !strings.Contains(all["docs/README.md"], "]("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
