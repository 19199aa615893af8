package edit

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const bom = "\uFEFF"

// document is a file's text together with what it takes to save it the same way.
type document struct {
	body   string            // without the byte order mark
	marked bool              // the file starts with a byte order mark
	wide   encoding.Encoding // UTF-16, or nil when body holds the file's own bytes
}

func open(content []byte) (document, error) {
	var doc document
	switch {
	case bytes.HasPrefix(content, []byte{0xFF, 0xFE}):
		doc.wide = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(content, []byte{0xFE, 0xFF}):
		doc.wide = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		doc.body, doc.marked = strings.CutPrefix(string(content), bom)
		return doc, nil
	}
	decoded, err := doc.wide.NewDecoder().Bytes(content)
	if err != nil {
		return doc, err
	}
	doc.body, doc.marked = strings.CutPrefix(string(decoded), bom)
	if again, err := doc.encode(doc.body); err != nil || !bytes.Equal(again, content) {
		return doc, errors.New("the file is damaged UTF-16, so saving it would change other bytes; use a shell command")
	}
	return doc, nil
}

// accepts refuses text that cannot be stored in the file's encoding. ASCII
// means the same in GBK, Shift JIS and Latin-1; nothing else is safe to assume.
func (d document) accepts(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) && !utf8.ValidString(d.body) {
		return errors.New("the file is not UTF-8, so only ASCII can be put into it; edit around its other characters, or convert it first with iconv")
	}
	return nil
}

func (d document) encode(body string) ([]byte, error) {
	if d.marked {
		body = bom + body
	}
	if d.wide != nil {
		return d.wide.NewEncoder().Bytes([]byte(body))
	}
	return []byte(body), nil
}
