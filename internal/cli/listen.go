package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/web"
)

// address is the flags that say where the page is served.
type address struct {
	listen string
	hosts  []string
}

func (a *address) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.listen, "listen", "127.0.0.1:8470", "the `ADDRESS` to serve the page on")
	command.Flags().StringArrayVar(&a.hosts, "allow-host", nil, "a further host `NAME` by which the page is reached, such as a proxy's; may be repeated")
}

// serve runs until it is interrupted.
func (a *address) serve(command *cobra.Command, latest func() overview.Reading) error {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, _, err := net.SplitHostPort(a.listen); err != nil { // an empty one would mean every interface
		return fmt.Errorf("--listen is %q, want HOST:PORT, such as 127.0.0.1:8470", a.listen)
	}
	listener, err := net.Listen("tcp", a.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if warning := exposure(listener.Addr().(*net.TCPAddr)); warning != "" {
		command.PrintErrln("accelfit:", warning)
	}
	if failure := latest().Failure; failure != nil {
		command.PrintErrln("accelfit: the cluster could not be read, and will be tried again:", term.Escape(failure.Error()))
	}
	fmt.Fprintf(command.OutOrStdout(), "The page is at http://%s/ until you press Ctrl-C.\n", listener.Addr())
	server := &http.Server{Handler: web.New(latest, append(a.hosts, a.listen, listener.Addr().String())...),
		ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // it only reads, so nothing is left half done
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// exposure is empty on loopback.
func exposure(at *net.TCPAddr) string {
	if at.IP.IsLoopback() {
		return ""
	}
	return fmt.Sprintf("warning: the page has no login. Whoever can reach %s sees every node, and every pod that uses cards.", at)
}
