package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"rainband/tests/testkit"
)

// markup is in the shop's tuples, keys, logs and errors.
const markup = "<img src=x onerror=alert(1)><b id=injected>bold</b>"

// waitForMarkup waits until the markup is shown, and checks that it made no element.
func (b *browser) waitForMarkup(selector string) {
	b.t.Helper()
	b.waitFor(selector, markup)
	if b.eval(`document.querySelector("#injected, img[src=x]") === null`) != "true" {
		b.t.Errorf("text in %s became elements", selector)
	}
}

func TestAnOperatorsRoundOfACluster(t *testing.T) {
	p := shop(t)
	_, site := startDev(t, p)
	p.MustRun("submit", ".")
	b := openBrowser(t, site.url)

	b.waitFor("h1", "Sign in")
	b.eval(`location.href = %q`, siteIn(p.MustRun("ui").Stdout).link)
	b.waitFor("table", "shop")
	if address := b.eval("location.href"); strings.Contains(address, site.key) {
		t.Errorf("the key stays in the address bar: %s", address)
	}
	b.screenshot("cluster")
	b.press("a", "shop")
	lookAtTheFlow(b)
	lookAtTheFaults(b, p)
	lookAtWhatIsKept(b, p)
	steer(b, p)

	if foreign := b.eval(`performance.getEntriesByType("resource").map((e) => e.name).filter((name) => !name.startsWith(%q)).join()`, site.url); foreign != "" {
		t.Errorf("the page loaded %s", foreign)
	}
}

func lookAtTheFlow(b *browser) {
	b.waitFor(".node[data-id=price] .flag", "bottleneck")
	b.waitFor(".diagnosis", "price")
	b.waitFor(".edge.flowing[data-to=totals]", "/s")
	b.press(".edge[data-to=price]", "parse to price")
	b.waitForMarkup(".tuples")
	// The graph has been drawn anew since, and that must not take the focus away.
	before := b.text("table")
	testkit.WaitFor(b.t, "newer figures", func() bool { return b.text("table") != before })
	if focused := b.eval(`String(document.activeElement.dataset.to)`); focused != "price" {
		b.t.Errorf("the focus moved to %s", focused)
	}
	b.screenshot("edge")
	b.press(".node", "bolt totals")
	b.waitFor(".tuples", ",250]")
	b.screenshot("component")
	b.do(chromedp.KeyEvent("\x1b"))
	b.waitUntil(`document.querySelector(".inspector") === null`)

	light := b.eval(`getComputedStyle(document.body).backgroundColor`)
	b.press("#theme", "")
	b.waitUntil(`getComputedStyle(document.body).backgroundColor !== %q`, light)
	b.press(".tabs a", "Charts")
	b.waitFor("figcaption", "price")
	b.waitUntil(`[...document.querySelectorAll(".charts img")].every((img) => img.naturalWidth > 0)`)
	b.screenshot("charts")
}

func lookAtTheFaults(b *browser, p *testkit.Project) {
	b.press(".tabs a", "Errors")
	b.waitFor(".errors pre", "Traceback (most recent call last)")
	b.waitForMarkup(".errors")
	b.screenshot("errors")

	b.press(".tabs a", "Logs")
	b.waitForMarkup(".log")
	b.screenshot("logs")
	b.enter("search", "CATALOGUE")
	b.waitUntil(`(() => { const text = document.querySelector(".log").textContent; return text.includes("is stale") && !text.includes("parsing"); })()`)

	b.press("#theme", "")
	b.press(".tabs a", "Dead letters")
	b.waitFor(".letters", "cannot parse broken")
	b.waitForMarkup(".letters")
	b.screenshot("letters")
	p.Write("mended", "")
	b.press(".letters button", "Replay")
	b.waitFor("#notice", "Replayed 1 dead letter.")
	b.waitFor(".letters", "No dead letters.")
	testkit.WaitFor(b.t, "the replay", func() bool { return strings.Contains(p.MustRun("logs", "shop").Stdout, "parsed the broken order") })
}

func lookAtWhatIsKept(b *browser, p *testkit.Project) {
	// The tab reads the state once.
	testkit.WaitFor(b.t, "every customer to be saved", func() bool { return len(testkit.Lines(p.MustRun("state", "shop", "totals").Stdout)) == 4 })
	b.press(".tabs a", "State")
	b.waitFor(".state", "ada")
	b.waitFor(".state", "onerror=alert(1)")
	b.screenshot("state")
	b.enter("key", "cy")
	b.waitUntil(`document.querySelectorAll(".state tbody tr").length === 1`)
	b.waitFor(".state tbody", "cy")

	b.press(".tabs a", "Configuration")
	b.waitFor("table", "payments.password")
	if strings.Contains(b.text("body"), "hunter5") {
		b.t.Error("a password is shown")
	}
}

func steer(b *browser, p *testkit.Project) {
	b.press("button", "Deactivate")
	b.waitFor(".heading", "inactive")
	p.MustRun("list").WantStdout("INACTIVE")
	b.press("button", "Activate")
	b.waitFor(".heading button", "Deactivate")

	b.press("button", "Rebalance")
	b.screenshot("rebalance")
	b.enter("workers", "2")
	b.waitFor(".heading", "2 workers")
	b.waitFor(".heading .badge.ok", "active")

	b.press("button", "Kill")
	b.press("dialog button", "Kill")
	b.waitFor("main", "No topology of this name is running.")
	if listed := p.MustRun("list").Stdout; strings.Contains(listed, "shop") {
		b.t.Errorf("it is still listed:\n%s", listed)
	}
}

func TestARunShowsItsTopologyAndCanBeKilled(t *testing.T) {
	p := shop(t)
	p.Write("mended", "")
	run := p.Start("run", "--ui", "-c", "ui.port=0")
	b := openBrowser(t, awaitSite(run).link)
	b.waitFor(".node[data-id=price] .flag", "bottleneck")
	b.screenshot("run")
	if buttons := b.text(".heading button"); strings.Contains(buttons, "Rebalance") {
		t.Errorf("a run cannot rebalance, but offers: %s", buttons)
	}
	b.press(".tabs a", "Logs")
	b.waitForMarkup(".log")
	b.press("button", "Kill")
	b.press("dialog button", "Kill")
	run.Wait().WantStatus(0)
	b.waitFor("#offline", "Not up to date")
}

func TestFiftyComponentsAreReadable(t *testing.T) {
	text := []byte("name: wide\nspouts:\n  source: {pipe: 'while echo tick; do sleep 1; done'}\nbolts:\n")
	for i := range 49 {
		from := "source"
		if i >= 7 {
			from = fmt.Sprintf("step-%02d", i-7)
		}
		if i >= 7 && i%5 == 0 {
			from += fmt.Sprintf(", step-%02d", i-i%7-7+(i+1)%7)
		}
		text = fmt.Appendf(text, "  step-%02d: {pipe: cat, inputs: [%s]}\n", i, from)
	}
	p := testkit.NewProject(t, map[string]string{"topology.yaml": string(text)})
	b := openBrowser(t, awaitSite(p.Start("run", "--ui", "-c", "ui.port=0")).link)
	b.waitUntil(`document.querySelectorAll(".node").length === 50 && document.querySelector(".edge.flowing") !== null`)
	b.screenshot("fifty")
	const overlaps = `(() => {
		const boxes = [...document.querySelectorAll(".node .box, .edge rect")].map((e) => e.getBoundingClientRect());
		return boxes.filter((a, i) => boxes.slice(0, i).some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length;
	})()`
	if count := b.eval(overlaps); count != "0" {
		t.Errorf("%s boxes overlap others", count)
	}
	if b.eval(`document.querySelector(".node .id").getBoundingClientRect().height >= 11`) != "true" {
		t.Error("names are too small to read")
	}
	b.press(".graph button", "Fit")
	b.waitUntil(`(() => { const c = document.querySelector(".canvas"); return c.scrollWidth <= c.clientWidth && c.scrollHeight <= c.clientHeight; })()`)
}
