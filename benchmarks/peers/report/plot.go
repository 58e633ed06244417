package main

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

var plotted = []struct{ work, label string }{
	{"dra-every-node", "DRA, every node"},
	{"dra-first-fit", "DRA, first fit"},
	{"scan", "flat scan"},
	{"churn", "accelfit, churn"},
	{"place", "accelfit, place"},
}

// plot draws the time of one decision against the size of the cluster.
func (r *results) plot(path string) error {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "Nodes of 8 cards", "Time of one decision"
	p.X.Scale, p.Y.Scale, p.Legend.Top, p.Legend.Left = plot.LogScale{}, plot.LogScale{}, true, true
	var sizes, times plot.ConstantTicks
	for _, nodes := range r.sizes {
		sizes = append(sizes, plot.Tick{Value: float64(nodes), Label: round(float64(nodes))})
	}
	for power := -6; power <= 1; power++ {
		times = append(times, plot.Tick{Value: math.Pow10(power), Label: duration(math.Pow10(power) * 1.0001)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = sizes, times
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = sizes[0].Value/1.2, sizes[len(sizes)-1].Value*1.2, times[0].Value, times[len(times)-1].Value
	p.Add(plotter.NewGrid())
	for style, series := range plotted {
		var points plotter.XYs
		for _, nodes := range r.sizes {
			if took, ok := r.find(seconds, series.work, nodes); ok {
				points = append(points, plotter.XY{X: float64(nodes), Y: took.median})
			}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width = plotutil.Color(style), vg.Points(2)
		marks.Color, marks.Shape = line.Color, plotutil.Shape(style)
		p.Add(line, marks)
		p.Legend.Add(series.label, line, marks)
	}
	return p.Save(18*vg.Centimeter, 11*vg.Centimeter, path)
}
