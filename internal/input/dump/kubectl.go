package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// ReadCluster adds what kubectl gets from the current cluster. The flags go to kubectl.
func (d *Dump) ReadCluster(ctx context.Context, flags ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	args := append([]string{"get", "nodes,pods,resourcequotas", "--all-namespaces", "--output=json"}, flags...)
	kubectl := exec.CommandContext(ctx, "kubectl", args...)
	var stderr bytes.Buffer
	kubectl.Stderr, kubectl.WaitDelay = &stderr, time.Second
	stdout, err := kubectl.StdoutPipe()
	if err == nil {
		err = kubectl.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("kubectl is not on PATH: install it, or give a saved dump with -f")
	}
	if err != nil {
		return fmt.Errorf("kubectl: %w", err)
	}
	readErr := d.Read("kubectl", stdout)
	if readErr != nil && !errors.Is(readErr, ErrEmpty) {
		stop()
		_ = kubectl.Wait() // it was killed
		return readErr
	}
	// kubectl prints what it may read before it fails on the rest, and a part of the cluster gives wrong answers.
	if err := kubectl.Wait(); err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return fmt.Errorf("kubectl %s: %s", strings.Join(args, " "), cmp.Or(lines[len(lines)-1], err.Error()))
	}
	return readErr
}
