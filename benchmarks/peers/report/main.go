// Report turns benchstat's CSV into the table of ratios and the plot of docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

const (
	tableStart = "<!-- `make bench-docs` writes from here -->\n"
	tableEnd   = "<!-- to here -->\n"
)

func main() {
	log.SetFlags(0)
	results := flag.String("results", "", "benchstat's CSV, with a row for each /work and a column for each /nodes")
	plot := flag.String("plot", "", "the SVG file to write")
	page := flag.String("page", "", "the page whose table is rewritten; without one it is printed")
	flag.Parse()
	if err := run(*results, *plot, *page); err != nil {
		log.Fatal("report: ", err)
	}
}

func run(resultsPath, plotPath, pagePath string) error {
	text, err := os.ReadFile(resultsPath)
	if err != nil {
		return err
	}
	r, err := readResults(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", resultsPath, err)
	}
	if err := r.plot(plotPath); err != nil {
		return err
	}
	if pagePath == "" {
		_, err := fmt.Print(r.table())
		return err
	}
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), tableStart)
	_, after, ok := strings.Cut(rest, tableEnd)
	if !ok {
		return errors.New(pagePath + " lacks the comments that mark the table")
	}
	return os.WriteFile(pagePath, []byte(before+tableStart+"\n"+r.table()+"\n"+tableEnd+after), 0o644)
}
