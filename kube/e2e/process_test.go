//go:build e2e && linux

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is far above what a busy machine needs, and no test asserts on time.
const patience = 2 * time.Minute

// process is a child that ends with the tests, even if they are killed.
type process struct {
	cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

// start gives the program none of the caller's environment. Like a shell, it takes leading NAME=value words for the program's own.
func start(logDir string, words ...string) (*process, error) {
	at := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	env, program, args := words[:at:at], words[at], words[at+1:]
	log, err := os.CreateTemp(logDir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{cmd: exec.Command(program, args...), logFile: log.Name(), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = log, log, env
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // the state is read from cmd
		close(p.done)
	}()
	return p, nil
}

// startFor runs a program until the test ends, and shows the end of its log if the test fails.
func startFor(tb testing.TB, words ...string) *process {
	tb.Helper()
	p, err := start(plane.dir, words...)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		if p.kill(); tb.Failed() {
			tb.Log(p.tail())
		}
	})
	return p
}

func (p *process) signal(s os.Signal) { _ = p.cmd.Process.Signal(s) } // it may have ended

func (p *process) kill() {
	if p != nil {
		p.signal(syscall.SIGKILL)
		<-p.done
	}
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile) // an unreadable log reads as empty
	return string(text)
}

func (p *process) tail() string {
	lines := strings.Split(p.log(), "\n")
	return fmt.Sprintf("%s ends:\n%s", filepath.Base(p.logFile), strings.Join(lines[max(len(lines)-25, 0):], "\n"))
}

// nextPort counts through ports below the kernel's own range, so no outgoing connection takes one between its choice and its use.
var nextPort = 10000 + os.Getpid()%200*100

func freeAddress() string {
	for ; ; nextPort++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", nextPort)); err == nil {
			defer listener.Close()
			nextPort++
			return listener.Addr().String()
		}
	}
}

func holds(condition func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; !condition(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func await(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	require.True(tb, holds(condition), "gave up waiting until %s", what)
}
