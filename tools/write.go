package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/orbit/orbit/internal/edit"
)

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

func (f *files) write(_ context.Context, args writeArgs) (Result, error) {
	if strings.HasSuffix(args.FilePath, "/") {
		return Result{}, fmt.Errorf("%s names a folder; write a file in it, and the folder is made as needed", args.FilePath)
	}
	target, err := f.openTarget(args.FilePath)
	if err != nil {
		return Result{}, err
	}
	content, err := edit.Rewrite(target.content, args.Content)
	if err != nil {
		return Result{}, target.unchanged(err)
	}
	verb := "Created"
	if target.info != nil {
		verb = "Replaced"
	}
	return f.save(target, content, verb)
}
