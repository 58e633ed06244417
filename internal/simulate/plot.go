package simulate

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
)

// The plot's measures, in pixels.
const (
	panelWidth, panelHeight = 380, 280
	marginLeft, marginTop   = 64, 64
	plotWidth, plotHeight   = 2*(marginLeft+panelWidth) + 24, marginTop + panelHeight + 56
)

// panel is one pair of axes, and the percentages that they span.
type panel struct {
	left      int
	low, high point
	title     string
}

// WritePlot draws allocated against arrived demand as SVG: the whole replay, and beside it the part where the policies differ.
func (c Comparison) WritePlot(w io.Writer) error {
	results := c.Policies
	whole := panel{left: marginLeft, high: point{1, 100}, title: "The whole replay"}
	lowest, highest := 100.0, 0.0
	for _, r := range results {
		whole.high.arrived, lowest, highest = max(whole.high.arrived, r.Asked), min(lowest, r.Peak), max(highest, r.Peak)
	}
	from := max(5*math.Floor(lowest/5)-10, 0)
	top := panel{2*marginLeft + panelWidth, point{from, from}, point{whole.high.arrived, min(5*math.Floor(highest/5)+5, 100)}, "Near the top"}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n", plotWidth, plotHeight)
	svg.WriteString("<title>Card capacity allocated against demand arrived</title>\n" + `<rect width="100%" height="100%" fill="white"/>` + "\n")
	colours := []string{"#0072b2", "#d55e00", "#009e73"}
	for _, p := range []panel{whole, top} {
		p.drawAxes(&svg)
		for i, r := range results {
			p.drawCurve(&svg, r.curve, colours[i%len(colours)])
		}
	}
	for i, r := range results {
		left := marginLeft + 170*i
		fmt.Fprintf(&svg, `<path d="M%d 18h22" stroke="%s" stroke-width="3"/><text x="%d" y="22">%s</text>`+"\n",
			left, colours[i%len(colours)], left+28, html.EscapeString(string(r.Policy)))
	}
	svg.WriteString("</svg>\n")
	_, err := svg.WriteTo(w)
	return err
}

func (p panel) place(at point) (x, y float64) {
	return float64(p.left) + panelWidth*(at.arrived-p.low.arrived)/(p.high.arrived-p.low.arrived),
		marginTop + panelHeight*(p.high.allocated-at.allocated)/(p.high.allocated-p.low.allocated)
}

func (p panel) drawAxes(svg *bytes.Buffer) {
	const bottom = marginTop + panelHeight
	for _, tick := range ticks(p.low.arrived, p.high.arrived) {
		x, _ := p.place(point{arrived: tick})
		fmt.Fprintf(svg, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1f" y="%d" text-anchor="middle">%g</text>`+"\n", x, marginTop, bottom, x, bottom+16, tick)
	}
	for _, tick := range ticks(p.low.allocated, p.high.allocated) {
		_, y := p.place(point{allocated: tick})
		fmt.Fprintf(svg, `<path d="M%d %.1fh%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end">%g</text>`+"\n", p.left, y, panelWidth, p.left-6, y+4, tick)
	}
	fmt.Fprintf(svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", p.left, marginTop-10, p.title)
	fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="middle">demand arrived, %% of card capacity</text>`+"\n", p.left+panelWidth/2, bottom+38)
	fmt.Fprintf(svg, `<text transform="translate(%d %d) rotate(-90)" text-anchor="middle">allocated, %%</text>`+"\n", p.left-38, marginTop+panelHeight/2)
}

// ticks are 1, 2 or 5 times a power of ten apart, and at most nine.
func ticks(low, high float64) (values []float64) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/8)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 8 {
			step *= factor
		}
	}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		values = append(values, math.Round(i*step*1000)/1000)
	}
	return values
}

// drawCurve keeps one point for each pixel across, in an inner svg element that clips it to the panel.
func (p panel) drawCurve(svg *bytes.Buffer, curve []point, colour string) {
	const top = marginTop - 2 // so that a line along the top keeps its width
	fmt.Fprintf(svg, `<svg x="%d" y="%d" width="%d" height="%d" viewBox="%[1]d %[2]d %[3]d %[4]d">`, p.left, top, panelWidth, marginTop+panelHeight-top)
	fmt.Fprintf(svg, `<polyline fill="none" stroke="%s" stroke-width="2" points="`, colour)
	last := math.Inf(-1)
	for i, at := range curve {
		if x, y := p.place(at); at.arrived >= p.low.arrived && (x >= last+1 || i == len(curve)-1) {
			fmt.Fprintf(svg, "%.1f,%.1f ", x, y)
			last = x
		}
	}
	svg.WriteString("\"/></svg>\n")
}
