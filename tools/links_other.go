//go:build !unix

package tools

import "io/fs"

// hasOtherNames cannot tell: fs.FileInfo holds no link count here.
func hasOtherNames(fs.FileInfo) bool { return false }
