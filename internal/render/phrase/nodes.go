package phrase

import (
	"fmt"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/wording"
)

// Cores gives a count of cores, or a percentage.
func Cores(cores int64, counted bool) string {
	if counted {
		return wording.Count(int(cores), "core")
	}
	return fmt.Sprint(cores, "%")
}

// Largest is the largest request that still fits.
func Largest(t *capacity.Totals) string {
	switch {
	case t.Largest.Slots == 0:
		return "none"
	case t.Largest.MemoryMiB == 0 && t.Largest.Cores == 0:
		return "a slot"
	case t.Largest.MemoryMiB == 0:
		return Cores(t.Largest.Cores, t.AsksCoreCount)
	case t.AsksCoreCount && t.Largest.Cores > 0:
		return fmt.Sprintf("%d MiB with %s", t.Largest.MemoryMiB, Cores(t.Largest.Cores, true))
	case t.Largest.Cores == 0:
		return fmt.Sprintf("%d MiB", t.Largest.MemoryMiB)
	default:
		return fmt.Sprintf("%d MiB with %d%% cores", t.Largest.MemoryMiB, t.Largest.Cores)
	}
}

// Stranded is what is free, and no request can have.
func Stranded(t *capacity.Totals) string {
	text := fmt.Sprintf("%d of %d free MiB", t.StrandedMiB, t.StrandedMiB+t.FreeMiB)
	switch {
	case t.StrandedCores > 0:
		return fmt.Sprintf("%s, and %d cores", text, t.StrandedCores)
	case t.StrandedMiB > 0:
		return text
	default:
		return "none"
	}
}
