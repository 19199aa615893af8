package kernel

import (
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// An AuditReport is the verdict on a journal. Its counts stop at the first fault.
type AuditReport struct {
	OK      bool `json:"ok"`
	Records int  `json:"records"`
	Windows int  `json:"windows"`
	Seals   int  `json:"seals"`
	// SealsChecked is false without a key. Anyone can rebuild a chain, so OK
	// then rules out accidents but not forgery.
	SealsChecked bool `json:"seals_checked"`
	// Pruned is the number of records that an anchor stands for.
	Pruned int `json:"pruned,omitempty"`
	// Head is the hash of the last good record. Kept elsewhere, it shows the
	// loss of whole windows from the end, which leaves no trace in the file.
	Head string `json:"head,omitempty"`
	// BrokenAt is the line at fault, if one is.
	BrokenAt int `json:"broken_at,omitempty"`
	// Detail is the verdict as a sentence.
	Detail string `json:"detail"`
}

// Audit verifies a journal's chain, that it ends with a seal and, given a key,
// every seal. It holds one record at a time.
func Audit(r io.Reader, key []byte) AuditReport {
	report := AuditReport{SealsChecked: len(key) > 0}
	if err := report.read(NewReader(r, Position{}), key); err != nil {
		if damage, ok := errors.AsType[*DamageError](err); ok {
			report.BrokenAt = damage.Line
		}
		report.Detail = err.Error()
		return report
	}
	report.OK = true
	report.Detail = fmt.Sprintf("the chain of %d records is intact", report.Records)
	if report.SealsChecked {
		report.Detail += ", and every seal matches the key"
	} else {
		report.Detail += "; seals were not checked, as there is no key"
	}
	if report.Pruned > 0 {
		report.Detail += fmt.Sprintf("; %d earlier records were pruned", report.Pruned)
	}
	return report
}

func (report *AuditReport) read(reader *Reader, key []byte) error {
	var last *Record
	for {
		previous := reader.Position().Hash
		record, err := reader.Next()
		line := reader.Position().line()
		switch ended := errors.Is(err, io.EOF); {
		case ended && reader.Torn():
			return &DamageError{Line: line + 1, Reason: "is unfinished: the file was cut short, or is not a journal"}
		case ended && last == nil:
			return errors.New("the journal is empty")
		case ended && last.Type != Seal:
			return &DamageError{Line: line, Reason: "is the last, and is not a seal: the end was removed, or the writer crashed or is still at work"}
		case ended:
			return nil
		case err != nil:
			return err
		case !validJSON(record.Args) || !validJSON(record.Result):
			return &DamageError{Line: line, Reason: "is not valid JSON"}
		case report.SealsChecked && !signedBy(key, record, previous):
			return wrongKey(line, record)
		}
		switch record.Type {
		case Window:
			report.Windows++
		case Seal:
			report.Seals++
		case Anchor:
			report.Pruned = record.Seq
		}
		last, report.Head = record, record.Hash
		report.Records++
	}
}

func validJSON(raw []byte) bool { return raw == nil || json.Valid(raw) }

// signedBy is false for a seal or anchor that the key did not sign.
func signedBy(key []byte, record *Record, previous string) bool {
	switch record.Type {
	case Seal:
		return hmac.Equal(record.Result, signature(key, previous))
	case Anchor:
		return hmac.Equal(record.Result, anchorSignature(key, record))
	}
	return true
}

func wrongKey(line int, record *Record) error {
	return &DamageError{Line: line, Reason: fmt.Sprintf("(%s) was not signed with this key: the key is another, or the journal was rewritten", record.Type)}
}

// VerifySeals checks every seal among a whole journal's records. Unlike [Audit]
// it accepts a last window that a crash left open.
func VerifySeals(records []*Record, key []byte) error {
	previous := ""
	for i, record := range records {
		if !signedBy(key, record, previous) {
			return wrongKey(i+1, record)
		}
		previous = record.Hash
	}
	return nil
}
