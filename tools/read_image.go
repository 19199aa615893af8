package tools

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // the formats that image.DecodeConfig is to know
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
)

// Providers refuse a request with a larger image, and so would refuse every
// later turn of the conversation.
const (
	maxImageBytes = 3_750_000 // 5 MB once encoded
	maxImageSide  = 8000
)

type readImageArgs struct {
	FilePath string `json:"file_path"`
}

func (f *files) readImage(_ context.Context, args readImageArgs) (Result, error) {
	file, err := f.open(args.FilePath)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return Result{}, pathError(args.FilePath, err)
	}
	return ImageResult(args.FilePath, data)
}

// ImageResult shows a model the image called name, or says why it cannot be sent.
func ImageResult(name string, data []byte) (Result, error) {
	kind := http.DetectContentType(data)
	about := kind
	switch kind {
	case "image/png", "image/jpeg", "image/gif":
		size, _, err := image.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			return Result{}, fmt.Errorf("%s is a damaged image: %w", name, err)
		}
		if max(size.Width, size.Height) > maxImageSide {
			return Result{}, fmt.Errorf("%s is %dx%d; make a copy of at most %d pixels a side", name, size.Width, size.Height, maxImageSide)
		}
		about = fmt.Sprintf("%s, %dx%d", kind, size.Width, size.Height)
	case "image/webp":
	default:
		return Result{}, fmt.Errorf("%s is no PNG, JPEG, GIF or WebP image; use read for SVG and other text", name)
	}
	if len(data) > maxImageBytes {
		return Result{}, fmt.Errorf("%s is larger than %d kB; make a smaller copy", name, maxImageBytes/1000)
	}
	return Result{
		Text:  fmt.Sprintf("Image %s (%s).", name, about),
		Image: "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data),
	}, nil
}
