package agenttest

import (
	"bytes"
	"image"
	"image/png"
)

// Picture is a small PNG file.
func Picture() []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 16, 16))) // a buffer takes every write
	return file.Bytes()
}
