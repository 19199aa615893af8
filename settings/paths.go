package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

const settingsName = "settings.yaml"

// Path returns Orbit's own settings file, which need not exist: file (the value
// of --settings), else ORBIT_SETTINGS, else $XDG_CONFIG_HOME/orbit/settings.yaml.
func Path(file string) (string, error) {
	path, _, err := locateOwnFile(file)
	if err == nil && path == "" {
		err = refuse(CodeInvalid, "there is no home folder to keep settings in. Set HOME or XDG_CONFIG_HOME, or pass --settings FILE.")
	}
	return path, err
}

// StateHome returns the folder for what Orbit keeps outside workspaces:
// $XDG_STATE_HOME/orbit, by default ~/.local/state/orbit.
func StateHome() (string, error) {
	if dir := xdgFolder("XDG_STATE_HOME", ".local/state"); dir != "" {
		return dir, nil
	}
	return "", refuse(CodeInvalid, "there is no home folder to keep checkpoints in. Set HOME or XDG_STATE_HOME to an absolute path.")
}

// PrivatePaths returns what must be hidden from tools: DSH's home, Orbit's
// configuration folder and the settings file.
func (s *Settings) PrivatePaths() []string {
	paths := []string{s.dshHome, configHome()}
	// --settings /dev/null must not take that device away from commands.
	if info, err := os.Stat(s.ownFile); err == nil && info.Mode().IsRegular() {
		paths = append(paths, s.ownFile)
	}
	return distinct(paths)
}

// locateOwnFile returns "" when no file is named and there is no home folder.
func locateOwnFile(file string) (path string, named bool, err error) {
	if file = cmp.Or(file, os.Getenv("ORBIT_SETTINGS")); file != "" {
		if path, err = filepath.Abs(expandHome(file)); err != nil {
			return "", true, unreadable(file, err)
		}
		return path, true, nil
	}
	if dir := configHome(); dir != "" {
		path = filepath.Join(dir, settingsName)
	}
	return path, false, nil
}

func configHome() string { return xdgFolder("XDG_CONFIG_HOME", ".config") }

// xdgFolder ignores a relative variable, as the XDG specification asks. It would
// point into whichever workspace Orbit was started in.
func xdgFolder(variable, fallback string) string {
	if dir := expandHome(os.Getenv(variable)); filepath.IsAbs(dir) {
		return filepath.Join(dir, "orbit")
	}
	return inHome(fallback + "/orbit")
}

func dshHome() (string, error) {
	dir := expandHome(variable("DSH_HOME"))
	switch {
	case dir == "":
		return inHome(".dsh"), nil
	case !filepath.IsAbs(dir):
		return "", refuse(CodeInvalid, "DSH_HOME is the relative path %q, which would let a workspace supply settings. Make it absolute.", dir)
	}
	return filepath.Clean(dir), nil
}

// inHome returns "" when there is no home folder.
func inHome(name string) string {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return ""
	}
	return filepath.Join(home, name)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return cmp.Or(inHome(rest), path)
	}
	return path
}

// variable drops the space or carriage return that a pasted value brings along.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
