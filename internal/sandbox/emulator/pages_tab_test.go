package emulator_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
)

// A tab is Chromium on a shop's pages.
type tab struct {
	*shop
	ctx context.Context
}

func (b tab) run(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// load runs steps that lead to a new page, and waits for it.
func (b tab) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) open(url string) { b.load(chromedp.Navigate(url)) }

func evaluate[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.t.Fatal(err)
	}
	return got
}

// click is the nth click in a row on the first button or link with a label.
func (b tab) click(label string, nth int) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	at := evaluate[[2]float64](b, `{
		const target = [...document.querySelectorAll("a, button")].find((e) => e.textContent === %q);
		target.scrollIntoView({block: "center"});
		const box = target.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2]
	}`, label)
	return chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(nth))
}

func (b tab) press(label string) { b.t.Helper(); b.load(b.click(label, 1)) }

// text is what the elements show, on one line.
func (b tab) text(selector string) string {
	return strings.Join(strings.Fields(evaluate[string](b, `[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ")`, selector)), " ")
}

// shows wants each phrase, or its absence if it starts with "!".
func (b tab) shows(selector string, phrases ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			b.t.Errorf("%s has %q: %t, in:\n%s", selector, phrase, absent, text)
		}
	}
}

// fails presses a button, and wants a message in place of a new page.
func (b tab) fails(label, message string) {
	b.t.Helper()
	evaluate[bool](b, `document.getElementById("failure").hidden = true`)
	b.run(b.click(label, 1), chromedp.WaitVisible("#failure"))
	same(b.t, "the message", b.text("#failure span"), message)
}

// fitsAPhone wants no sideways scrolling, and no word or amount on two lines.
func (b tab) fitsAPhone() {
	b.t.Helper()
	b.run(chromedp.EmulateViewport(360, 740))
	same(b.t, "what does not fit", evaluate[[]string](b, `{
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
	}`), []string{})
	b.run(chromedp.EmulateViewport(1280, 800))
}
