package controller

// PromptsDigest identifies this build's prompts, as a journal records them.
// Measurements of a model are comparable only while it stays the same.
func PromptsDigest() string { return promptsDigest() }
