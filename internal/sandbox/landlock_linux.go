package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// minLandlock is the first version that lets a file move between folders, which
// most builds do.
const minLandlock = 2

const (
	readAccess   = ll.AccessFSReadFile
	deviceAccess = ll.AccessFSWriteFile | ll.AccessFSTruncate
	socketAccess = ll.AccessFSResolveUnix
	fileAccess   = readAccess | deviceAccess | socketAccess
	writeAccess  = fileAccess | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
)

var landlockVersion = sync.OnceValue(func() int {
	version, _ := ll.LandlockGetABIVersion()
	return version
})

// ruleset is a set of Landlock rules in the making. The library's own builder
// is of no use here, since it restricts every thread.
type ruleset struct {
	fd      int
	handled uint64
}

// restrictThread applies the rules to the calling thread and what it forks.
func restrictThread(r *rules) error {
	attr := ll.RulesetAttr{HandledAccessFS: writeAccess | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}
	if len(r.Hidden) == 0 {
		attr.HandledAccessFS &^= readAccess
	}
	if landlockVersion() < 3 {
		attr.HandledAccessFS &^= ll.AccessFSTruncate
	}
	if landlockVersion() >= 6 {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	if landlockVersion() < 9 {
		attr.HandledAccessFS &^= socketAccess
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return fmt.Errorf("create Landlock rules: %w", err)
	}
	defer unix.Close(fd)
	set := ruleset{fd, attr.HandledAccessFS}
	set.allow(writeAccess, r.Writable...)
	set.allow(deviceAccess, r.Devices...)
	set.allow(socketAccess, r.Sockets...)
	if len(r.Hidden) > 0 {
		set.allow(readAccess, r.Readable...)
		set.allowReadingAround("/", r.Hidden)
	}
	if err := ll.LandlockRestrictSelf(fd, 0); err != nil {
		return fmt.Errorf("apply Landlock rules: %w", err)
	}
	return nil
}

// allow grants access at and under paths. One that takes no rule stays forbidden.
func (s ruleset) allow(access uint64, paths ...string) {
	for _, path := range paths {
		fd, err := openPath(path)
		if err != nil {
			continue
		}
		rule := ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: access & s.handled}
		if stat := (unix.Stat_t{}); unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rule.AllowedAccess &= fileAccess
		}
		_ = ll.LandlockAddPathBeneathRule(s.fd, &rule, 0)
		unix.Close(fd)
	}
}

// allowReadingAround lets everything under path be read except the hidden.
// Landlock has no exceptions, so this names each sibling on the way to them.
func (s ruleset) allowReadingAround(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	var entries []fs.DirEntry
	if slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }) {
		entries, _ = os.ReadDir(path)
	}
	if len(entries) == 0 {
		s.allow(readAccess, path)
	}
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink { // a link is judged by where it leads
			s.allowReadingAround(filepath.Join(path, entry.Name()), hidden)
		}
	}
}
