package allocator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/wrapper"
)

// driver is one Type of one Backend, with its optional parts looked up once.
type driver struct {
	Type
	backend     Backend
	resolver    SpecResolver
	placer      Placer
	limiter     Limiter
	pairer      Pairer
	chooser     Chooser
	setLimiter  SetLimiter
	bonuser     Bonuser
	nodeBonuser NodeBonuser
}

func newDriver(t Type, backend Backend) *driver {
	d := &driver{Type: t, backend: backend}
	d.resolver, _ = backend.(SpecResolver)
	d.placer, _ = backend.(Placer)
	d.limiter, _ = backend.(Limiter)
	d.pairer, _ = backend.(Pairer)
	d.chooser, _ = backend.(Chooser)
	if d.chooser != nil && !t.Instances {
		d.setLimiter, _ = backend.(SetLimiter)
	}
	d.bonuser, _ = backend.(Bonuser)
	d.nodeBonuser, _ = backend.(NodeBonuser)
	return d
}

func (d *driver) validate(demand *Demand) *FieldError {
	return fromBackend(d.backend.Validate(*demand), "kind")
}

// fromBackend makes a FieldError of whatever a backend returned. A nil *FieldError is no error.
func fromBackend(err error, field string) *FieldError {
	if err == nil {
		return nil
	}
	var fault *FieldError
	switch {
	case !errors.As(err, &fault):
		return &FieldError{Field: field, Got: "refused (" + err.Error() + ")", Want: "what the backend accepts"}
	case fault == nil:
		return nil
	}
	copied := *fault
	return &copied
}

// drivers lists each kind's modes, the default first.
type drivers map[string][]*driver

func newDrivers(backends []Backend) (drivers, error) {
	if len(backends) == 0 {
		return nil, &FieldError{Field: "backends", Got: "empty", Want: "vendors.All() or your own"}
	}
	all := drivers{}
	for i, backend := range backends {
		if got, want := all.add(backend); want != "" {
			return nil, &FieldError{Field: fmt.Sprintf("backends[%d]", i), Got: got, Want: want}
		}
	}
	return all, nil
}

func (all drivers) add(backend Backend) (got, want string) {
	switch {
	case backend == nil:
		return "nil", "a backend"
	case wrapper.Drops[Placer](backend) || wrapper.Drops[Chooser](backend):
		return fmt.Sprintf("a %T that hides the Place or Choose of the backend that it embeds", backend), "them passed on, or its rule in WithCardCheck"
	}
	types := backend.Types()
	if len(types) == 0 {
		return fmt.Sprintf("a %T that serves no type of card", backend), "at least one"
	}
	for _, t := range types {
		switch {
		case t.Kind == "":
			return fmt.Sprintf("a %T that serves a type with no kind", backend), "a kind"
		case t.InitHold > InitKept:
			return fmt.Sprintf("a %T that serves kind %q with the InitHold %d", backend, t.Kind, t.InitHold), "one of the constants"
		case slices.Contains(all.modes(t.Kind), t.Mode):
			return fmt.Sprintf("a %T that serves kind %q in mode %q, which is served already", backend, t.Kind, t.Mode), "each served once"
		}
		all[t.Kind] = append(all[t.Kind], newDriver(t, backend))
	}
	return "", ""
}

func (all drivers) find(kind, mode string) *driver {
	for _, d := range all[kind] {
		if mode == "" || mode == d.Mode {
			return d
		}
	}
	return nil
}

func (all drivers) modes(kind string) (modes []string) {
	for _, d := range all[kind] {
		modes = append(modes, d.Mode)
	}
	return modes
}
