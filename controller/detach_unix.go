//go:build unix

package controller

import "syscall"

// A session of its own keeps the terminal's signals from the driver.
func detachedProcess() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
