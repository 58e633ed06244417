package browser

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience only ends a test that hangs.
const patience = 3 * time.Minute

var (
	screenshots = flag.String("screenshots", "", "keep a picture of each view in this folder")
	picture     = flag.String("picture", "", "draw the README's picture to this file")

	command  string
	chromium context.Context
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) error {
	folder, err := os.MkdirTemp("", "accelfit")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	command = filepath.Join(folder, "accelfit")
	if out, err := exec.Command("go", "build", "-C", "..", "-o", command, "./cmd/accelfit").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	// chromedp turns off background networking, and the sandbox for root alone.
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-lcd-text", true), chromedp.WSURLReadTimeout(patience))...)
	defer stop()
	chromium, stop = chromedp.NewContext(ctx)
	defer stop()
	if err := chromedp.Run(chromium); err != nil {
		return fmt.Errorf("starting Chromium: %w", err)
	}
	m.Run()
	return nil
}

// tab is a browser's, on a server of its own.
type tab struct {
	*testing.T
	ctx    context.Context
	site   string
	server *exec.Cmd
}

// open fails the test if a script throws, or the content security policy blocks anything.
func open(t *testing.T, args ...string) tab {
	t.Helper()
	server := exec.CommandContext(t.Context(), command, append(args, "--listen=127.0.0.1:0")...)
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)

	ctx, closeTab := chromedp.NewContext(chromium)
	ctx, cancel := context.WithTimeout(ctx, patience)
	var mu sync.Mutex
	var faults []string
	chromedp.ListenTarget(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			faults = append(faults, thrown.ExceptionDetails.Error())
		} else if logged, ok := event.(*cdplog.EventEntryAdded); ok && logged.Entry.Source == cdplog.SourceSecurity {
			faults = append(faults, logged.Entry.Text)
		}
	})
	t.Cleanup(func() {
		closeTab()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, faults)
	})
	b := tab{t, ctx, regexp.MustCompile(`http://[^/]+`).FindString(line), server}
	b.do(chromedp.EmulateViewport(1280, 720))
	b.visit("/")
	return b
}

func (b tab) do(actions ...chromedp.Action) {
	b.Helper()
	require.NoError(b, chromedp.Run(b.ctx, actions...))
}

// load acts, and waits for the page that follows.
func (b tab) load(actions ...chromedp.Action) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, actions...)
	require.NoError(b, err)
}

func (b tab) visit(path string) {
	b.Helper()
	b.load(chromedp.Navigate(b.site + path))
}

// follow clicks the first link or button that starts with the text.
func (b tab) follow(text string) {
	b.Helper()
	b.load(chromedp.Click(fmt.Sprintf(`(//a|//button)[starts-with(normalize-space(), %q)]`, text)))
}

// enter puts a text in place of a field's, as a paste would.
func (b tab) enter(field, text string) {
	b.Helper()
	b.do(chromedp.Focus(field, chromedp.ByQuery), chromedp.Evaluate(`document.activeElement.select()`, nil), input.InsertText(text))
}

func evaluate[T any](b tab, expression string) (result T) {
	b.Helper()
	b.do(chromedp.Evaluate(expression, &result, func(p *runtime.EvaluateParams) *runtime.EvaluateParams { return p.WithAwaitPromise(true) }))
	return result
}

// text is what a person sees in an element.
func (b tab) text(selector string) string {
	b.Helper()
	return evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).innerText.replace(/\s+/g, " ")`, selector))
}

func (b tab) value(field string) string {
	b.Helper()
	return evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).value`, field))
}
