package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/edit"
)

type editArgs struct {
	FilePath   string `json:"file_path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func (f *files) edit(_ context.Context, args editArgs) (Result, error) {
	target, err := f.openTarget(args.FilePath)
	if err != nil {
		return Result{}, err
	}
	if target.info == nil {
		return Result{}, fmt.Errorf("%s does not exist; create it with write, or find the right name with glob", args.FilePath)
	}
	content, err := edit.Replace(target.content, args.OldString, args.NewString, args.ReplaceAll)
	if err != nil {
		if strings.Contains(args.OldString, guards.Mask) {
			err = fmt.Errorf("%w\n%s", err, maskAdvice)
		}
		return Result{}, target.unchanged(err)
	}
	return f.save(target, content, "Edited")
}
