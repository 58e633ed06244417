package manifest

import (
	"bytes"
	"regexp"
)

// runBytes is how much of a List is parsed at once. A smaller List is read whole, so its items may share anchors.
const runBytes = 128 << 10

var itemsLine = regexp.MustCompile(`^["']?items["']?:\s*(?:#.*)?$`)

// block is a YAML document on its way through the splitter.
type block struct {
	*splitter
	indent   int
	firstKey []byte
	// text is what has not been parsed yet, and starts on the line first.
	text  []byte
	first int
	// head is the List's text before its items, once a run of those has been cut off.
	head []byte
	// inItems is set below "items:". The items start at itemsAt in text, and on itemLines, with dashes in the column dash.
	inItems       bool
	itemsAt, dash int
	itemLines     []int
}

// block reads one document of indented YAML, whose top level has the given indent.
func (s *splitter) block(indent int) error {
	b := block{splitter: s, indent: indent, text: make([]byte, 0, 1024), first: s.line, dash: -1}
	for {
		line, err := s.peekLine()
		if len(line) == 0 && ignoreEOF(err) != nil {
			return err
		}
		if len(line) == 0 || b.endsAt(line) {
			return b.finish()
		}
		if err := b.track(line); err != nil {
			return err
		}
		b.text, err = s.readLine(b.text)
		if err != nil {
			return err
		}
	}
}

// endsAt also ends a document where its first key comes again, as it does when two outputs are appended to one file.
func (b *block) endsAt(line []byte) bool {
	text := bytes.TrimSpace(line)
	if indentOf(line) > b.indent || len(text) == 0 || text[0] == '#' || isItem(text) {
		return false
	}
	key, _, _ := bytes.Cut(text, []byte(":"))
	if len(b.text) == 0 && b.head == nil {
		b.firstKey = bytes.Clone(key)
		return false
	}
	return endsDocument(text) || text[0] == '{' || bytes.Equal(key, b.firstKey)
}

func isItem(text []byte) bool { return text[0] == '-' && (len(text) == 1 || text[1] == ' ') }

// track follows the List's items, and parses those gathered so far when the line starts another.
func (b *block) track(line []byte) error {
	text, indent := bytes.TrimSpace(line), indentOf(line)
	switch {
	case len(text) == 0 || text[0] == '#' || b.inItems && b.dash >= 0 && indent > b.dash:
		return nil
	case isItem(text) && (b.inItems || len(b.text) == 0):
		if b.dash < 0 {
			b.inItems, b.dash, b.itemsAt = true, indent, len(b.text)
		}
		var err error
		if len(b.text)-b.itemsAt >= b.run {
			err = b.cutRun()
		}
		b.itemLines = append(b.itemLines, b.line)
		return err
	case indent > b.indent:
		b.inItems = b.inItems && b.dash >= 0
		return nil
	}
	var err error
	if b.inItems && b.head != nil {
		err = b.cutRun()
	}
	b.inItems, b.dash = b.head == nil && itemsLine.Match(text), -1
	return err
}

func (b *block) cutRun() error {
	if b.head == nil {
		b.head = append([]byte{}, b.text[:b.itemsAt]...)
	}
	err := b.emit(piece{text: bytes.Clone(b.text[b.itemsAt:]), line: b.itemLines[0], itemLines: b.itemLines})
	b.text, b.first, b.itemsAt, b.itemLines = b.text[:0], b.line, 0, nil
	return err
}

func (b *block) finish() error {
	if b.head == nil {
		return b.emit(piece{text: b.text, line: b.first, itemLines: b.itemLines})
	}
	if b.inItems {
		if err := b.cutRun(); err != nil {
			return err
		}
	}
	if len(b.head) == 0 && len(b.text) == 0 {
		return nil
	}
	// The lines after the items keep their numbers, since a fault is likelier there than in the head.
	return b.emit(piece{text: append(b.head, b.text...), line: b.first - bytes.Count(b.head, []byte("\n"))})
}
