package term

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReadingIsDrawnOverAndWiped(t *testing.T) {
	var out strings.Builder
	r := &Reading{line: statusLine{terminal: &out}, timer: time.NewTimer(time.Hour)}
	drawn := func(step func()) string {
		out.Reset()
		step()
		return out.String()
	}
	assert.Empty(t, drawn(func() { r.Set("dumps/a\x1b.json", 3<<20, 6<<20) }), "nothing is drawn before the first tick")
	const half = `Reading a\x1b.json [############             ]  50%`
	assert.Equal(t, "\r"+half, drawn(r.tick))
	assert.Empty(t, drawn(r.tick))

	r.Set("kubectl", 3<<20, 0)
	const stream = "Reading kubectl: 3 MiB"
	assert.Equal(t, "\r"+stream+strings.Repeat(" ", len(half)-len(stream)), drawn(r.tick))
	assert.Equal(t, "\r"+strings.Repeat(" ", len(stream))+"\r", drawn(r.Close))
	assert.Empty(t, drawn(r.tick)+drawn(r.Close))
}

func TestProgressIsForTerminalsAlone(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, "binpack", 0)
	p.Show(0)
	p.Clear()
	assert.Empty(t, out.String())
}
