package simulate

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/internal/input/plaintext"
)

const (
	maxFileBytes = 64 << 20
	maxRows      = 1_000_000
	// maxPreamble is how many lines, such as a title, may come before the header.
	maxPreamble = 20
)

// row is one line of a table. Reading a bad cell keeps the first fault in err.
type row struct {
	columns   map[string]int
	delimiter rune
	line      int
	cells     []string
	err       error
}

// eachRow reads CSV as spreadsheets save it: any of the usual delimiters, a title above the header,
// blank rows, and the columns in any order and case.
func eachRow(r io.Reader, required []string, visit func(*row)) error {
	text, err := io.ReadAll(io.LimitReader(plaintext.NewReader(r), maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxFileBytes {
		return fmt.Errorf("the file is over %d MiB", maxFileBytes>>20)
	}
	current, body, err := findHeader(text, required)
	if err != nil {
		return err
	}
	header, width, records := current.line, len(current.cells), newCSV(body, current.delimiter)
	for rows := 0; ; {
		current.cells, err = records.Read()
		var malformed *csv.ParseError
		if errors.As(err, &malformed) {
			return fmt.Errorf("line %d, character %d: %w", header+malformed.Line, malformed.Column, malformed.Err)
		}
		if err != nil { // from memory, that can only be the end
			return nil
		}
		line, _ := records.FieldPos(0)
		current.line = header + line
		if blank(current.cells) || len(current.cells) == 1 && plaintext.IsPrompt([]byte(current.cells[0])) {
			continue
		}
		if len(current.cells) > width && !blank(current.cells[width:]) {
			return fmt.Errorf("line %d has %d cells, want the header's %d", current.line, len(current.cells), width)
		}
		rows++
		if rows > maxRows {
			return fmt.Errorf("line %d: over %d rows", current.line, maxRows)
		}
		visit(current)
		if current.err != nil {
			return current.err
		}
	}
}

func newCSV(text []byte, delimiter rune) *csv.Reader {
	records := csv.NewReader(bytes.NewReader(text))
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = delimiter, -1, true
	records.TrimLeadingSpace = delimiter != '\t'
	return records
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// findHeader returns the first line that has the required columns, and the text after it.
func findHeader(text []byte, required []string) (*row, []byte, error) {
	const longestHeader = 1 << 16
	missing := required
	for number := 1; number <= maxPreamble && len(text) > 0; number++ {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		for _, delimiter := range ",;\t|" {
			cells, _ := newCSV(line[:min(len(line), longestHeader)], delimiter).Read() // a title need not be CSV
			header := &row{columns: map[string]int{}, delimiter: delimiter, line: number, cells: cells}
			for i, cell := range cells {
				name := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(cell)))
				if _, twice := header.columns[name]; twice && name != "" {
					header.err = fmt.Errorf("line %d has the column %s twice", number, name)
				}
				header.columns[name] = i
			}
			lacks := slices.DeleteFunc(slices.Clone(required), header.has)
			if len(lacks) == 0 {
				return header, text, header.err
			}
			if len(lacks) < len(missing) {
				missing = lacks
			}
		}
	}
	return nil, nil, fmt.Errorf("no header with the columns %s: it lacks %s", strings.Join(required, ", "), strings.Join(missing, ", "))
}

func (r *row) has(column string) bool {
	_, ok := r.columns[column]
	return ok
}

func (r *row) text(column string) string {
	if at, ok := r.columns[column]; ok && at < len(r.cells) {
		return strings.TrimSpace(r.cells[at])
	}
	return ""
}

func (r *row) refuse(column, want string) {
	r.err = cmp.Or(r.err, fmt.Errorf("line %d, column %s: %.40q, want %s", r.line, column, r.text(column), want))
}

var (
	grouped   = regexp.MustCompile(`^([1-9]\d{0,2}(?:([ ,.'\x{202f}\x{2019}])\d{3})+)(?:([.,])0{1,2})?$`)
	plainForm = regexp.MustCompile(`^\+?\d+(?:[.,]\d*)?(?:[eE]\+?\d{1,2})?$`)
)

// number reads a whole number, also as 64,000 or 64000.0 or 6.4E+04.
func (r *row) number(column string, least, most int64) int64 {
	text := r.text(column)
	if parts := grouped.FindStringSubmatch(text); parts != nil {
		whole, mark, point := parts[1], parts[2], parts[3]
		digits := strings.ReplaceAll(whole, mark, "")
		// One point before three digits may be a decimal one, and so may a comma unless commas divide the cells.
		lone := point == "" && strings.Count(whole, mark) == 1 && (mark == "." || mark == "," && r.delimiter != ',')
		if lone || point == mark || strings.ContainsAny(digits, ".,") {
			r.refuse(column, "a number with no separator, since this one could mark thousands or decimals")
			return 0
		}
		text = digits
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !plainForm.MatchString(text) || value != math.Trunc(value) || value < float64(least) || value > float64(most) {
		r.refuse(column, fmt.Sprintf("a whole number from %d to %d", least, most))
		return 0
	}
	return int64(value)
}
