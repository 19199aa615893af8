package workspace

import (
	"os"
	"time"

	"github.com/orbit/orbit/internal/checkpoint"
)

// A checkpoint sees only the last change to a file, and dates a deletion by its
// folder. So where the model pauses between two commands, a checkpoint at each
// end of the pause keeps the user's work in it apart from theirs. A pause counts
// once it is long enough for that to be a small cost: in a small tree, always.
const (
	smallTree     = 256 // paths
	shortestPause = 50 * time.Millisecond
	walksPerPause = 4
)

func (w *Workspace) pauseLength() time.Duration {
	if w.store.Len() <= smallTree {
		return 0
	}
	return max(shortestPause, walksPerPause*w.store.WalkTime())
}

// awaitPause takes a checkpoint if no command follows soon on one that has ended.
func (w *Workspace) awaitPause() {
	since := time.Now()
	w.watchedUntil = since
	take := func() {
		if w.store != nil && w.watchedUntil.Equal(since) && !w.ledger.busy() {
			_ = w.settle() // the next checkpoint meets the same fault, and reports it
		}
	}
	if w.pauseLength() == 0 {
		take()
		return
	}
	time.AfterFunc(w.pauseLength(), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		take()
	})
}

// endPause records what the user has done while nothing ran.
func (w *Workspace) endPause() error {
	switch {
	case time.Since(w.watchedUntil) < w.pauseLength():
		return nil
	case w.ledger.busy():
		return w.surveySecrets()
	}
	return w.settle()
}

// FindSecretFiles tells Config.OnSecretFile of the secret files, unless a walk of
// the tree has done so already. It writes nothing.
func (w *Workspace) FindSecretFiles() error {
	return w.locked(func() error {
		if !w.watchedUntil.IsZero() {
			return nil
		}
		return w.surveySecrets()
	})
}

func (w *Workspace) surveySecrets() error {
	marks, err := w.store.Survey()
	if err == nil {
		w.announceSecrets(marks)
	}
	return err
}

func (w *Workspace) announceSecrets(marks checkpoint.Landmarks) {
	w.watchedUntil = time.Now()
	for _, name := range marks.Noticed {
		info, err := os.Stat(w.abs(name))
		if err == nil && w.config.OnSecretFile != nil && w.secrets[name] != checkpoint.StampOf(info) {
			w.secrets[name] = checkpoint.StampOf(info)
			w.config.OnSecretFile(w.abs(name))
		}
	}
}
