package controller

import "os"

// writable sees only the read-only attribute, since more would take a write.
func writable(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o200 != 0
}
