package attach

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"ultraplan/plan/sys/text"
)

// maxSide is the widest and the highest image that the models' services take.
const maxSide = 8000

// kind is what a file is, by its content and whatever its name.
type kind struct {
	mediaType string // of an image that models take
	document  bool   // text or a PDF
}

// inspect reads the start of a file. An image that a model would refuse is an error,
// since it would fail every later request of its conversation too.
func inspect(path string) (kind, error) {
	file, err := os.Open(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return kind{}, fmt.Errorf("%w; check its permissions", failed.Err)
	}
	defer file.Close()
	content := bufio.NewReader(io.LimitReader(file, MaxFile))
	start, _ := content.Peek(512) // a shorter file gives all that it has
	switch sniffed := http.DetectContentType(start); sniffed {
	case "image/webp":
		return kind{mediaType: sniffed}, nil
	case "image/png", "image/jpeg", "image/gif":
		size, _, err := image.DecodeConfig(content)
		if err != nil {
			err = errors.New("the image is damaged; save it again")
		} else if max(size.Width, size.Height) > maxSide {
			err = fmt.Errorf("it has %dx%d pixels, and models take %d a side; scale it down", size.Width, size.Height, maxSide)
		}
		return kind{mediaType: sniffed}, err
	default:
		if otherImage(start) {
			return kind{document: true}, errors.New("models take PNG, JPEG, GIF and WebP images; convert it to one of those")
		}
		return kind{document: strings.HasPrefix(sniffed, "text/") || sniffed == "application/pdf"}, nil
	}
}

// otherImage knows TIFF, HEIC and AVIF, which phones and scanners save.
func otherImage(start []byte) bool {
	head := string(start[:min(len(start), 12)])
	return text.HasAnyPrefix(head, "II*\x00", "MM\x00*") || strings.HasSuffix(head, "ftypheic") || strings.HasSuffix(head, "ftypavif")
}
