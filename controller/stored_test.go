package controller_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

var store = flag.String("store", "", "add a paused run in today's formats to testdata/stored, under this name")

const storedKey = "the key of the stored runs"

// storedPlaces maps the folders of a stored run to where they belong.
func (r *rig) storedPlaces() map[string]string {
	_, home := r.StateHome()
	return map[string]string{"cx": r.path(".cx"), "home": home}
}

// storeRun keeps a run that an empty balance paused in the middle of its step.
func storeRun(t *testing.T, dir string) {
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(write("answer.txt", "42\n"), llmtest.Error(402, "Insufficient Balance"))})
	t.Setenv("ORBIT_AUDIT_KEY", storedKey)
	r.run(controller.Request{Text: goal.Text, RunID: "stored", Checks: []string{answerIs42}, AllowGit: true}, controller.ExitNeedsUser)
	r.expect(r.Note("STORED-NOTE"), controller.ExitOK)
	r.must(os.Remove(r.path(".cx/.gitignore"))) // it would keep the copy out of this repository
	for name, place := range r.storedPlaces() {
		r.must(os.CopyFS(filepath.Join(dir, name), os.DirFS(place)))
	}
	r.must(os.RemoveAll(filepath.Join(dir, "home/cache")))
	r.must(os.RemoveAll(filepath.Join(dir, "home/cache.weighed")))
}

// Never change a stored run: each stands for what users have on their disks.
func TestStoredRunsKeepOpening(t *testing.T) {
	if *store != "" {
		storeRun(t, filepath.Join("testdata/stored", *store))
	}
	stored, err := os.ReadDir("testdata/stored")
	if err != nil || len(stored) == 0 {
		t.Fatalf("no stored run: %v", err)
	}
	for _, entry := range stored {
		for _, here := range []bool{true, false} {
			t.Run(fmt.Sprint(entry.Name(), " with its state home ", here), func(t *testing.T) {
				r := newRig(t, nil)
				t.Setenv("ORBIT_AUDIT_KEY", storedKey)
				r.Write("answer.txt", "42\n")
				for name, place := range r.storedPlaces() {
					if here || name == "cx" {
						r.must(os.CopyFS(place, os.DirFS(filepath.Join("testdata/stored", entry.Name(), name))))
					}
				}
				equal(t, "phase", r.expect(r.Status(), controller.ExitOK, "ORBIT_PROVIDER_QUOTA").Phase, state.NeedsUser)
				if audit, err := r.Audit("", ""); err != nil || !audit.OK || !audit.SealsChecked {
					t.Fatalf("audit = %+v, %v", audit, err)
				}
				var log string
				r.must(r.Log(t.Context(), "", false, func(event controller.Event) error { log += event.Title + "\n"; return nil }))
				holds(t, log, "Step P0", "write answer.txt")

				result := r.run(resume, controller.ExitOK)
				equal(t, "verified", result.Verified, true)
				equal(t, "calls", result.Usage.Calls, 3+len(r.Model.Requests()))
				equal(t, "kept its grant", result.Data.AllowGit, here)
				equal(t, "got the note", contains(r.last("executor"), "STORED-NOTE"), here)
				if here {
					_, err := r.Undo(t.Context(), "", false)
					equal(t, "answer.txt after an undo", fmt.Sprint(r.Read("answer.txt"), err), "41\n<nil>")
				}
			})
		}
	}
}
