package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// refusedError is a run of kubectl that failed. What it printed before has been read.
type refusedError struct {
	args   []string
	stderr string
}

func (e *refusedError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.stderr), "\n")
	return fmt.Sprintf("kubectl %s: %s", strings.Join(e.args, " "), lines[len(lines)-1])
}

var forbiddenForm = regexp.MustCompile(`(\w+)(?:\.[\w.-]+)?(?: "[^"]*")? is forbidden`)

// forbidden lists the resources that the API server would not show to the user.
func forbidden(err error) (resources []string) {
	if refused := (*refusedError)(nil); errors.As(err, &refused) {
		for _, parts := range forbiddenForm.FindAllStringSubmatch(refused.stderr, -1) {
			resources = append(resources, parts[1])
		}
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

// kubectl adds what kubectl prints.
func (d *Dump) kubectl(ctx context.Context, args []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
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
	if err := kubectl.Wait(); err != nil {
		return &refusedError{args, cmp.Or(stderr.String(), err.Error())}
	}
	return readErr
}
