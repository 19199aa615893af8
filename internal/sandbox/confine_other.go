//go:build unix && !linux && !darwin

package sandbox

import "syscall"

func (b *Box) confine() error { return ErrUnavailable }

// On these systems the helper can end process groups and no more.

func confineHelper(setup, *readiness) error { return nil }
func tieToHelper(*syscall.ProcAttr)         {}
func killStrays(setup, bool) (found bool)   { return false }
