// Command accelfit says where a pod that asks for GPUs or NPUs would go, why it goes nowhere, and what would make it fit.
package main

import (
	"os"

	"github.com/accelfit/accelfit/internal/cli"
)

// version is set by -ldflags "-X main.version=v1.2.3". Without it the build information gives one.
var version string

func main() {
	os.Exit(cli.Program{Version: version, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}.Run(os.Args))
}
