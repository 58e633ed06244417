package browser

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

func TestPicture(t *testing.T) {
	if *picture == "" {
		t.Skip("make picture runs it")
	}
	var shot []byte
	open(t, "demo", "--serve").do(chromedp.EmulateViewport(1280, 818), scheme("light"), chromedp.CaptureScreenshot(&shot))
	full, err := png.Decode(bytes.NewReader(shot))
	require.NoError(t, err)
	var small bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, commonestColours(full)))
	require.NoError(t, os.WriteFile(*picture, small.Bytes(), 0o644))
}

// commonestColours keeps 256, which makes the file a third of the size.
func commonestColours(full image.Image) image.Image {
	counts, bounds := map[color.Color]int{}, full.Bounds()
	for i := range bounds.Dx() * bounds.Dy() {
		counts[full.At(i%bounds.Dx(), i/bounds.Dx())]++
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return cmp.Compare(counts[b], counts[a]) })
	reduced := image.NewPaletted(bounds, colours[:min(len(colours), 256)])
	draw.Draw(reduced, bounds, full, image.Point{}, draw.Src)
	return reduced
}
