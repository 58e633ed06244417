package cli

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serving runs a command until the test ends, and returns a function that fetches a page from it.
func serving(t *testing.T, args ...string) func(path string) string {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	said, out := io.Pipe()
	root, ended := Program{Out: out, Err: io.Discard}.root("accelfit"), make(chan error, 1)
	root.SetArgs(append(args, "--listen=127.0.0.1:0"))
	go func() {
		err := root.ExecuteContext(ctx)
		out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	line, err := bufio.NewReader(said).ReadString('\n')
	require.NoError(t, err)
	return func(path string) string {
		response, err := http.Get(regexp.MustCompile(`http://[^/]+`).FindString(line) + path)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
}

func TestServeShowsADumpAndItsAge(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "cluster.yaml"), cluster(node("a"), node("b"), running("r", "a", 10), pending("p", 1)))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-73*time.Hour)))
	assert.Regexp(t, `(?s)cluster.yaml, as of .*3 days ago.*fits on a`, serving(t, "serve", "-f", path)("/pod?name=p"))
	assert.Contains(t, serving(t, "serve", "-f", path, "--node-scheduler-policy=spread")("/fit?card=NVIDIA&memory=1"), "fits on b")
}

func TestServeFollowsALiveClusterThroughAFailure(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	answer := func(text string) { require.NoError(t, os.Rename(save(t, script+".new", text), script)) }
	const failing = "echo 'connection refused' >&2; exit 1"
	stubKubectl(t, ". '"+script+"'\n")
	answer(failing)
	get := serving(t, "serve", "--refresh=1s", "--context=prod")
	shows := func(pattern string) {
		t.Helper()
		require.Eventually(t, func() bool { return regexp.MustCompile("(?s)" + pattern).MatchString(get("/")) }, time.Minute, 50*time.Millisecond, pattern)
	}
	shows("could not be read.*connection refused.*no cluster to show")
	answer(printing(cluster(node("first"), node("second"), running("r", "second", 1))))
	shows("Context prod, as of.*name=first")
	assert.NotContains(t, get("/"), "could not be read")
	assert.Contains(t, get("/plan?drain=first"), "kubectl --context=prod cordon first")
	answer(failing)
	shows("could not be read again.*connection refused.*name=first")
}

func TestTheDemosCommandsReachNoRealCluster(t *testing.T) {
	assert.Contains(t, serving(t, "demo", "--serve")("/plan?drain=l4-11"), "kubectl --context=accelfit-demo cordon l4-11")
}

func TestServeRefusesBadInput(t *testing.T) {
	stubKubectl(t, "exit 1")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for line, want := range map[string]string{
		"serve -f nosuch.yaml":                         "nosuch.yaml",
		"serve -f testdata/web.yaml":                   "the input has no nodes",
		"serve --refresh 0s":                           "want 1s or more",
		"serve --live -f -":                            "standard input cannot be read again",
		"serve --gpu-scheduler-policy nosuch":          "nosuch",
		"serve -f - --listen 8470":                     "want HOST:PORT",
		"serve -f - --listen " + taken.Addr().String(): "--listen: ",
		"demo --listen 127.0.0.1:0":                    "need --serve",
	} {
		got := accelfit(cluster(node("a")), line)
		assert.Equal(t, 2, got.status, line)
		assert.Contains(t, got.err, want)
	}
}

func TestServingOffLoopbackWarns(t *testing.T) {
	for ip, warns := range map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true} {
		assert.Equal(t, warns, strings.Contains(exposure(&net.TCPAddr{IP: net.ParseIP(ip)}), "no login"), ip)
	}
}
