// Package ui_test drives the web UI in headless Chromium, and checks its guards as an HTTP client.
package ui_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"rainband/tests/testkit"
)

// browser is one tab. A script error, or a breach of the page's policy, fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

const noteFaults = `window.faults = [];
	addEventListener("error", (e) => faults.push(e.message));
	addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
	addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective + " " + e.blockedURI)); true`

func openBrowser(t *testing.T, url string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, cmp.Or(os.Getenv("CHROMIUM"), "chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &browser{t, ctx}
	t.Cleanup(func() {
		defer stop()
		defer closeTab()
		if t.Failed() {
			t.Log("the page said:\n" + b.text("body"))
		}
		if faults := b.eval(`window.faults?.join("\n") ?? ""`); faults != "" {
			t.Errorf("the page had faults:\n%s", faults)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 860), chromedp.Navigate(url))
	b.eval(noteFaults)
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) eval(format string, args ...any) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[any](fmt.Sprintf(format, args...)))
	if err != nil {
		b.t.Fatal(err)
	}
	return fmt.Sprint(value)
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("\n")`, selector)
}

func (b *browser) waitUntil(format string, args ...any) {
	b.t.Helper()
	testkit.WaitFor(b.t, fmt.Sprintf(format, args...), func() bool { return b.eval(format, args...) == "true" })
}

func (b *browser) waitFor(selector, text string) {
	b.t.Helper()
	testkit.WaitFor(b.t, fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(b.text(selector), text) })
}

// press uses the keyboard alone, so it works only on what can take the focus.
func (b *browser) press(selector, text string) {
	b.t.Helper()
	b.waitUntil(`(() => {
		const found = [...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q));
		found?.focus();
		return document.activeElement === found;
	})()`, selector, text)
	b.do(chromedp.KeyEvent("\r"))
}

// enter replaces the text of a field, and presses Enter.
func (b *browser) enter(name, text string) {
	b.t.Helper()
	b.waitUntil(`(() => { const field = document.querySelector("input[name=%s]"); field?.select(); field?.focus(); return !!field; })()`, name)
	b.do(chromedp.KeyEvent(text + "\r"))
}

// screenshot saves a picture if RAINBAND_SCREENSHOTS names a folder.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("RAINBAND_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

var linkPattern = regexp.MustCompile(`(https?://\S+/)#key=(\w+)\n`)

// site is a running UI.
type site struct{ link, url, key string }

func siteIn(text string) (found site) {
	if match := linkPattern.FindStringSubmatch(text); match != nil {
		found = site{strings.TrimSpace(match[0]), match[1], match[2]}
	}
	return found
}

func awaitSite(process *testkit.Process) site {
	process.WaitFor("the link to the UI", func() bool { return siteIn(process.Stderr()).link != "" })
	return siteIn(process.Stderr())
}

func shop(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.CopyProject(t, filepath.Join("testdata", "shop"))
	p.Setenv("MENDED", p.Path("mended"))
	return p
}

// startDev starts a cluster that the project's later commands find.
func startDev(t *testing.T, p *testkit.Project, flags ...string) (*testkit.Process, site) {
	t.Helper()
	p.Setenv("RAINBAND_NIMBUS_PORT", fmt.Sprint(testkit.FreePort(t)))
	dev := p.StartDev(append([]string{"-c", "ui.port=0"}, flags...)...)
	return dev, awaitSite(dev)
}
