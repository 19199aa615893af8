package workspace

// ChangedFiles lists what the run has changed, as of its latest checkpoint.
func (w *Workspace) ChangedFiles() ([]string, error) {
	return holding(w, func() ([]string, error) { return w.runChanges().Files, nil })
}
