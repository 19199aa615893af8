//go:build unix

package tools

import (
	"strings"
	"testing"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/text"
)

func TestACutLeavesNoPieceOfASecret(t *testing.T) {
	const secret = "QWERTYUIOPASDFGHJKLZXCVBNM1"
	b, masker := newBench(t), guards.NewMasker(secret)
	for shift := range 3 {
		padding := strings.Repeat("-", 7*shift)
		line := padding + strings.Repeat(secret, 3000) + "needle" + strings.Repeat(secret, 3000) + padding
		b.put("dense", line)
		for name, shown := range map[string]string{
			"read": b.ok("read", args{"file_path": "dense"}).Text,
			"grep": b.ok("grep", args{"pattern": "needle"}).Text,
			"bash": b.ok("bash", args{"command": "cat dense"}).Text,
			"head": text.Head(line, 1000),
			"tail": text.Tail(line, 1000),
		} {
			masked := masker.Mask(shown)
			if strings.Contains(masked, secret[:4]) || strings.Contains(masked, secret[len(secret)-4:]) {
				t.Errorf("%s shows %q", name, masked)
			}
		}
	}
}
