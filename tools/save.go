package tools

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/edit"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/tools/internal/search"
)

const maskAdvice = guards.Mask + " stands for a secret that is hidden from you and is not in the file; use edit on the text around it"

// A target is a file that is about to be changed.
type target struct {
	rel     string      // the real path
	info    fs.FileInfo // nil if the file does not exist
	content []byte
}

func (t target) unchanged(why error) error {
	return fmt.Errorf("%s was not changed: %w", t.rel, why)
}

func (f *files) openTarget(name string) (target, error) {
	at, err := f.inWorkspace(name)
	if err != nil {
		return target{}, err
	}
	if denial := guards.CheckWritePath(at.rel); denial != nil {
		return target{}, denial
	}
	if guards.SecretFile(name) { // a .env that links to a file with a plain name
		return target{}, guards.CheckWritePath(path.Base(name))
	}
	t := target{rel: at.rel}
	file, err := search.OpenRegular(f.root, at.rel)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	}
	if err != nil {
		return t, pathError(name, err)
	}
	defer file.Close()
	if t.info, err = file.Stat(); err != nil {
		return t, pathError(name, err)
	}
	if t.info.Size() > edit.MaxSize {
		return t, fmt.Errorf("%s is larger than %d MiB; change it with a shell command", name, edit.MaxSize>>20)
	}
	if t.content, err = io.ReadAll(file); err != nil {
		return t, pathError(name, err)
	}
	return t, nil
}

// save replaces the target whole, so that a crash cannot leave half a file.
func (f *files) save(t target, content []byte, verb string) (Result, error) {
	if t.info != nil && bytes.Equal(content, t.content) {
		return Result{Text: t.rel + " already has this content."}, nil
	}
	if masks := countMasks(content); masks > 0 && masks > countMasks(t.content) {
		return Result{}, t.unchanged(errors.New(maskAdvice))
	}
	if err := f.config.Workspace.BeforeWrite(t.rel); err != nil {
		return Result{}, t.unchanged(err)
	}
	mode, report := fs.FileMode(0o644), fmt.Sprintf("%s %s.", verb, t.rel)
	if t.info != nil {
		mode = t.info.Mode()
		// Writing in place could change a file outside the workspace: package
		// managers link their stores into projects.
		if hasOtherNames(t.info) {
			report += " It was a hard link; its other names keep the old content."
		}
	}
	err := f.root.MkdirAll(path.Dir(t.rel), 0o777)
	if err == nil {
		err = durable.WriteIn(f.root, t.rel, content, mode)
	}
	if err = cmp.Or(err, f.config.Workspace.AfterWrite(t.rel)); err != nil {
		return Result{}, pathError(t.rel, err)
	}
	return Result{Text: report}, nil
}

func countMasks(content []byte) int { return strings.Count(text.Decode(content), guards.Mask) }
