// Package page tests the web page in headless Chromium.
package page

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"straum/e2e/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const patience = 45 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBrowser(t testing.TB) *rod.Browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("STRAUM_TEST_CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install Chromium, or set STRAUM_TEST_CHROMIUM", err)
	}
	// Chromium refuses to run its sandbox as root.
	chromium := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	control, err := chromium.Launch()
	must(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(control).NoDefaultDevice()
	must(t, browser.Connect())
	return browser
}

// tab is an open page. It fails its test if a script throws, the content
// security policy is broken, a dialog opens, or anything is asked of another server.
type tab struct {
	t    testing.TB
	page *rod.Page
}

func openTab(t *testing.T, browser *rod.Browser, origin, path string) *tab {
	page, err := browser.Page(proto.TargetCreateTarget{})
	must(t, err)
	watched, stop := page.WithCancel()
	var watching sync.WaitGroup
	watching.Go(watched.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			t.Errorf("a script threw: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.PageJavascriptDialogOpening) { t.Errorf("a dialog opened: %s", e.Message) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				t.Errorf("the browser logged: %s", e.Entry.Text)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if !strings.HasPrefix(e.Request.URL, origin+"/") {
				t.Errorf("the page loaded %s", e.Request.URL)
			}
		},
	))
	t.Cleanup(func() {
		stop()
		watching.Wait()
		must(t, page.Close())
	})
	p := &tab{t, page}
	p.look(1200, 800, "light")
	must(t, page.Navigate(origin+path))
	return p
}

// look sets the window's size and its colour scheme.
func (p *tab) look(width, height int, scheme string) {
	must(p.t, p.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}))
	must(p.t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(p.page))
}

// eval returns what a JavaScript function gives, as text.
func (p *tab) eval(function string, args ...any) string {
	p.t.Helper()
	result, err := p.page.Timeout(patience).Eval(function, args...)
	must(p.t, err)
	return result.Value.Str()
}

// text returns what is visible of the elements that a selector matches, joined by |.
func (p *tab) text(selector string) string {
	p.t.Helper()
	return p.eval(`(s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility()).map((e) => e.value || e.textContent).join("|")`, selector)
}

func (p *tab) await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited for %s, but the page says:\n%s\n%s", what, p.text("#query"), p.eval(`() => document.body.innerText`))
		}
	}
}

func (p *tab) awaitText(selector, want string) {
	p.t.Helper()
	p.await(selector+" to be "+want, func() bool { return p.text(selector) == want })
}

func (p *tab) awaitPart(selector, want string) {
	p.t.Helper()
	p.await(selector+" to hold "+want, func() bool { return strings.Contains(p.text(selector), want) })
}

func (p *tab) click(selector, text string) {
	p.t.Helper()
	element, err := p.page.Timeout(patience).ElementR(selector, "^"+text+"$")
	must(p.t, err)
	must(p.t, element.Click(proto.InputMouseButtonLeft, 1))
}

func (p *tab) typeInto(selector, text string) {
	p.t.Helper()
	element, err := p.page.Timeout(patience).Element(selector)
	must(p.t, err)
	must(p.t, element.SelectAllText())
	must(p.t, element.Input(text))
}

func (p *tab) ask(query string, parameters ...string) {
	p.t.Helper()
	p.typeInto("#query", query)
	for i, value := range parameters {
		p.typeInto(fmt.Sprintf("#parameters label:nth-child(%d) input", i+1), value)
	}
	p.click("#ask", "Ask")
}

// pointAt moves the pointer a fraction of the way across the chart.
func (p *tab) pointAt(fraction float64) {
	p.t.Helper()
	chart, err := p.page.Timeout(patience).Element(".u-over")
	must(p.t, err)
	shape, err := chart.Shape()
	must(p.t, err)
	box := shape.Box()
	must(p.t, p.page.Mouse.MoveTo(proto.Point{X: box.X + fraction*box.Width, Y: box.Y + box.Height/2}))
}

func (p *tab) drag(from, to float64) {
	p.t.Helper()
	p.pointAt(from)
	must(p.t, p.page.Mouse.Down(proto.InputMouseButtonLeft, 1))
	p.pointAt(to)
	must(p.t, p.page.Mouse.Up(proto.InputMouseButtonLeft, 1))
}

// keep saves a screenshot among the test's artifacts; see `go test -artifacts`.
func (p *tab) keep(name string) {
	image, err := p.page.Screenshot(false, nil)
	must(p.t, err)
	must(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), image, 0o600))
}
