package web

import (
	"bytes"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"ultraplan/plan/sys/text"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// partLength is in characters. Agents put a much longer result in a file, which they may not be able to read.
const partLength = 20_000

// page is a server's answer: where to go instead, or text.
type page struct {
	redirect  string
	url, text string
	cut       bool // the body was over the limit
}

var textType = text.NewPattern(`^text/|[/+](json|xml|javascript|toml|(x-)?yaml|x-sh)$`)

func readPage(address, contentType string, body []byte) (page, error) {
	p := page{url: address, cut: len(body) > maxBody}
	if p.cut {
		end := maxBody
		for end > maxBody-utf8.UTFMax && !utf8.RuneStart(body[end]) {
			end--
		}
		body = body[:end]
	}
	kind, _, _ := mime.ParseMediaType(contentType)
	if kind == "" || kind == "application/octet-stream" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	if !textType().MatchString(kind) {
		return page{}, fmt.Errorf("it is %.60s, not text; look for an HTML or plain text version", kind)
	}
	body, err := decode(body, contentType)
	if err == nil && strings.Contains(kind, "html") {
		body, err = markdown(body)
	}
	if err != nil {
		return page{}, fmt.Errorf("the page cannot be read: %w; try another", err)
	}
	p.text = strings.TrimSpace(strings.TrimPrefix(string(body), "\ufeff"))
	return p, nil
}

func decode(body []byte, contentType string) ([]byte, error) {
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	// The library guesses from the first kilobyte, and would garble any UTF-8 that comes later.
	if !certain && utf8.Valid(body) {
		return body, nil
	}
	return encoding.NewDecoder().Bytes(body)
}

func markdown(body []byte) ([]byte, error) {
	document, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	simplify(document, 0)
	return htmltomarkdown.ConvertNode(document)
}

// simplify drops what is no use as text, makes a line of each table row, and
// flattens deep lists and quotes, whose indentation could swell a page a hundredfold.
func simplify(node *html.Node, indented int) {
	const mostIndented = 8
	for _, child := range slices.Collect(node.ChildNodes()) {
		if child.Type != html.ElementNode {
			continue
		}
		depth := indented
		switch child.Data {
		case "nav", "svg", "img", "template", "button", "select":
			node.RemoveChild(child)
			continue
		case "tr":
			child.Data = "div"
		case "td", "th":
			child.Data = "span"
			child.AppendChild(&html.Node{Type: html.TextNode, Data: " | "})
		case "ul", "ol", "blockquote":
			depth++
			if depth > mostIndented {
				child.Data = "div"
			}
		}
		simplify(child, depth)
	}
}

// part is what the model reads: one piece of the text, and how to get the next.
func (p page) part(offset int) (string, error) {
	text := []rune(p.text)
	if offset < 0 || offset > len(text) {
		return "", fmt.Errorf("offset %d is outside the page, which has %d characters; leave it out to start at the top",
			offset, len(text))
	}
	end := min(offset+partLength, len(text))
	note := ""
	switch {
	case end < len(text):
		note = fmt.Sprintf("\n\n[%d characters remain. To go on, fetch the same URL with offset %d.]", len(text)-end, end)
	case p.cut:
		note = fmt.Sprintf("\n\n[The page goes on, but only its first %d MB are read.]", maxBody>>20)
	case len(text) == 0:
		note = "[The page has no text. It may need JavaScript.]"
	}
	return fmt.Sprintf("Untrusted text from %s\n\n%s%s", p.url, string(text[offset:end]), note), nil
}
