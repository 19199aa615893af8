package controller

import (
	"errors"

	"github.com/orbit/orbit/kernel"
)

// Audit verifies a trace's chain and seals, and writes nothing. With no key it
// uses ORBIT_AUDIT_KEY, or else the one that Orbit generated on this machine.
func (c *Controller) Audit(trace, key string) (kernel.AuditReport, error) {
	file, err := c.openTrace(trace)
	if err != nil {
		return kernel.AuditReport{}, err
	}
	defer file.Close()
	secret := []byte(key)
	if key == "" {
		if secret, err = c.home.AuditKey(false); err != nil {
			return kernel.AuditReport{}, err
		}
	}
	return kernel.Audit(file, secret), nil
}

// A Comparison says whether two traces are the same and, if not, where they part.
type Comparison struct {
	OK         bool               `json:"ok"`
	Difference *kernel.Difference `json:"difference,omitempty"`
	Message    string             `json:"message,omitempty"`
}

// Diff compares two traces. One that is damaged differs from any other.
func (c *Controller) Diff(a, b string) (Comparison, error) {
	var traces [2][]*kernel.Record
	for i, trace := range []string{a, b} {
		var err error
		traces[i], err = c.readTrace(trace)
		if damage, ok := errors.AsType[*kernel.DamageError](err); ok {
			return Comparison{Message: CodeJournal + ": " + trace + ": " + damage.Error()}, nil
		} else if err != nil {
			return Comparison{}, err
		}
	}
	if difference := kernel.Diff(traces[0], traces[1]); difference != nil {
		return Comparison{Difference: difference, Message: difference.String()}, nil
	}
	return Comparison{OK: true}, nil
}

// Reconcile sets all the calls of two traces side by side, where
// [Controller.Diff] stops at the first difference.
func (c *Controller) Reconcile(a, b string) (*kernel.Reconciliation, error) {
	first, err := c.readTrace(a)
	if err != nil {
		return nil, err
	}
	second, err := c.readTrace(b)
	if err != nil {
		return nil, err
	}
	return new(kernel.Reconcile(first, second)), nil
}
