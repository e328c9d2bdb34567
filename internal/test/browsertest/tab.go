package browsertest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// A Tab uses pages as a person does: by what they say.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// NewTab takes a browser from Open, and gives it a laptop's width.
func NewTab(browser context.Context, t *testing.T) Tab {
	b := Tab{t, browser}
	b.Run(chromedp.EmulateViewport(1280, 800))
	return b
}

// Run stops the test if a step fails.
func (b Tab) Run(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Load runs steps that lead to a new page, and waits for it.
func (b Tab) Load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Open goes to a URL.
func (b Tab) Open(url string) { b.t.Helper(); b.Load(chromedp.Navigate(url)) }

// Evaluate returns the value of a script, which is a format for fmt.
func Evaluate[T any](b Tab, format string, args ...any) T {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.t.Fatalf("%v, with %v on the page:\n%s", err, args, b.body())
	}
	return got
}

func (b Tab) body() string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText")) // It only adds to a failure.
	return text
}

// Click is the nth click in a row on the first button or link with a label.
func (b Tab) Click(label string, nth int) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	at := Evaluate[[2]float64](b, `{
		const target = [...document.querySelectorAll("a, button")].find((e) => e.textContent === %q);
		target.scrollIntoView({block: "center"});
		const box = target.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2]
	}`, label)
	return chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(nth))
}

// Press clicks on what leads to a new page.
func (b Tab) Press(label string) { b.t.Helper(); b.Load(b.Click(label, 1)) }

// Text is what the elements show, on one line.
func (b Tab) Text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(Evaluate[string](b, `[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ")`, selector)), " ")
}

// Shows wants each phrase, or its absence if it starts with "!".
func (b Tab) Shows(selector string, phrases ...string) {
	b.t.Helper()
	text := b.Text(selector)
	for _, phrase := range phrases {
		phrase, absent := strings.CutPrefix(phrase, "!")
		if strings.Contains(text, phrase) == absent {
			b.t.Errorf("%s has %q: %t, in:\n%s", selector, phrase, absent, text)
		}
	}
}

// FitsAPhone wants no sideways scrolling, and no word or amount on two lines.
func (b Tab) FitsAPhone() {
	b.t.Helper()
	b.Run(chromedp.EmulateViewport(360, 740))
	faults := Evaluate[[]string](b, `{
		const page = document.documentElement, faults = page.scrollWidth > page.clientWidth ? ["the page"] : [];
		for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
			for (const word of texts.currentNode.data.matchAll(/[^ \n-]+/g)) {
				const range = new Range();
				range.setStart(texts.currentNode, word.index);
				range.setEnd(texts.currentNode, word.index + word[0].length);
				if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) faults.push(word[0]);
			}
		}
		faults
	}`)
	if len(faults) > 0 {
		b.t.Errorf("%q do not fit a phone", faults)
	}
	b.Run(chromedp.EmulateViewport(1280, 800))
}
