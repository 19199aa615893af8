//go:build unix && !linux && !darwin

package sandbox

import "syscall"

func (b *Box) confine() error { return ErrUnavailable }

// On these systems the helper can end process groups and no more.

const adoptsOrphans = false

func confineHelper(setup, *readiness) error { return nil }
func tieToHelper(*syscall.ProcAttr)         {}
func descendants() []int                    { return nil }
