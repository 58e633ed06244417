package web

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const (
	maxPasteBytes = 1 << 20
	// maxBodyBytes leaves room for a paste whose every byte is percent-encoded.
	maxBodyBytes  = 4 * maxPasteBytes
	maxLinkBytes  = 32 << 10
	maxFieldBytes = 4 << 10
)

var (
	errLongPaste  = errors.New("the text is over 1 MiB: cut it down, or give it to the command")
	errBrokenLink = errors.New("the text in this link is damaged: was the link cut short?")
)

// readForm keeps what it can of a form that it refuses, so that it is shown again.
func (r *request) readForm(from *http.Request) error {
	err := from.ParseForm()
	r.Form = from.URL.Query()
	r.Paste = from.PostForm.Get("text")
	if errors.As(err, new(*http.MaxBytesError)) {
		return fmt.Errorf("%w. The browser's Back button has it still", errLongPaste)
	}
	if err != nil {
		return fmt.Errorf("the form cannot be read: %w", err)
	}
	for name, values := range r.Form {
		if values[0] = strings.TrimSpace(values[0]); name != "paste" && len(values[0]) > maxFieldBytes {
			return fmt.Errorf("a field has %d bytes, want at most %d", len(values[0]), maxFieldBytes)
		}
	}
	if r.Form.Has("paste") && from.Method != http.MethodPost {
		if r.Paste, err = unpack(r.Form.Get("paste")); err != nil {
			return err
		}
	}
	if len(r.Paste) > maxPasteBytes {
		return errLongPaste
	}
	return nil
}

// Pasted reports whether a text was sent, though it be empty.
func (r *request) Pasted() bool { return r.Paste != "" || r.Form.Has("paste") }

// linkToPaste puts the text itself in a URL, so that the server keeps nothing and the link outlives it.
func linkToPaste(path, text string) (link string, ok bool) {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // a buffer takes all
	_ = w.Close()
	link = path + "?paste=" + base64.RawURLEncoding.EncodeToString(packed.Bytes())
	return link + "#answer", len(link) <= maxLinkBytes
}

func unpack(packed string) (string, error) {
	r, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	if err != nil {
		return "", errBrokenLink
	}
	text, err := io.ReadAll(io.LimitReader(r, maxPasteBytes+1))
	if err != nil {
		return "", errBrokenLink
	}
	return string(text), nil
}

// link makes a URL of a path and pairs of name and value. Slashes stay, for people to read.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return path + "?" + strings.ReplaceAll(query.Encode(), "%2F", "/")
}
