package term

import "strings"

// Table gathers rows, and prints them in aligned columns. Package text/tabwriter would not do:
// it counts colour codes, takes a wide character for one column, and starts new columns after a note.
type Table struct{ rows []row }

type row struct {
	cells []Text
	// free marks a line that belongs to no column.
	free bool
}

// NewTable starts a table, with a header if any titles are given.
func NewTable(titles ...string) *Table {
	t := &Table{}
	if len(titles) > 0 {
		header := make([]Text, len(titles))
		for i, title := range titles {
			header[i] = Dim.Of(title)
		}
		t.Row(header...)
	}
	return t
}

// Row adds a row.
func (t *Table) Row(cells ...Text) { t.rows = append(t.rows, row{cells: cells}) }

// Note adds a line that runs across the columns.
func (t *Table) Note(text Text) { t.rows = append(t.rows, row{[]Text{text}, true}) }

// Table prints the table, indented by two spaces.
func (p *Printer) Table(t *Table) {
	for _, line := range t.Lines() {
		p.Line(Plain.Of("  "), line)
	}
}

// Lines lays the table out.
func (t *Table) Lines() (lines []Text) {
	var widths []int
	for _, r := range t.rows {
		for i := 0; !r.free && i < len(r.cells); i++ {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], r.cells[i].width())
		}
	}
	for _, r := range t.rows {
		var line Text
		for i, cell := range r.cells {
			line = append(line, cell...)
			if i < len(r.cells)-1 && widths[i] > 0 {
				line = append(line, span{text: strings.Repeat(" ", widths[i]-cell.width()+2)})
			}
		}
		lines = append(lines, line)
	}
	return lines
}
