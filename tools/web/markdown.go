package web

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/orbit/orbit/internal/text"
)

// maxIndent bounds the nesting of lists and quotations. Each level lengthens
// every line inside it, so a small page could otherwise grow without limit.
const maxIndent = 8

func markdown(ctx context.Context, source string, address *url.URL) (string, error) {
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", fmt.Errorf("the page cannot be read as HTML: %w", err)
	}
	title, address := readHead(document, address)
	tidy(document, address, 0)
	conv := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a model copies names such as a_b as it sees them
	)
	for _, tag := range []string{"svg", "template"} {
		conv.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityStandard)
	}
	// The library writes Vec<T> as Vec&lt;T&gt;. Escaping & before it lets that be undone exactly.
	conv.Register.TextTransformer(func(_ converter.Context, s string) string { return strings.ReplaceAll(s, "&", "&amp;") }, converter.PriorityEarly)
	conv.Register.TextTransformer(func(_ converter.Context, s string) string { return html.UnescapeString(s) }, converter.PriorityLate)
	conv.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityStandard)
	conv.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // skips what is left
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	output, err := conv.ConvertNode(document)
	if err != nil {
		return "", err
	}
	content := string(output)
	if content != "" && !strings.Contains(content, title) {
		content = "# " + title + "\n\n" + content
	}
	return content, ctx.Err()
}

// readHead returns the page's title, and the address that its links start from.
func readHead(document *html.Node, address *url.URL) (title string, base *url.URL) {
	base = address
	for node := range document.Descendants() {
		if node.DataAtom == atom.Title && node.Namespace == "" && node.FirstChild != nil {
			title = text.Line(node.FirstChild.Data, 200)
		}
		for _, attribute := range node.Attr {
			if node.DataAtom != atom.Base || attribute.Key != "href" {
				continue
			}
			if named, err := address.Parse(attribute.Val); err == nil {
				base = named
			}
		}
	}
	return title, base
}

// tidy makes addresses absolute, drops embedded data and flattens deep nesting.
func tidy(node *html.Node, address *url.URL, indent int) {
	switch node.DataAtom {
	case atom.Blockquote, atom.Ul, atom.Ol:
		if indent++; indent > maxIndent {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	}
	for i, attribute := range node.Attr {
		if attribute.Key != "href" && attribute.Key != "src" {
			continue
		}
		node.Attr[i].Val = ""
		if target, err := address.Parse(strings.TrimSpace(attribute.Val)); err == nil && target.Scheme != "data" && target.Scheme != "javascript" {
			node.Attr[i].Val = target.Redacted()
		}
	}
	for child := range node.ChildNodes() {
		tidy(child, address, indent)
	}
}

// renderRow writes a table's row as its cells. The library's own tables fill
// out spans and short rows, which a small page can make enormous.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	line := bytes.NewBufferString("\n|")
	for cell := range row.ChildNodes() {
		if cell.Type == html.ElementNode {
			var content bytes.Buffer
			ctx.RenderChildNodes(ctx, &content, cell)
			fmt.Fprintf(line, " %s |", bytes.TrimSpace(content.Bytes()))
		}
	}
	_, _ = line.WriteTo(w) // w is a buffer too
	return converter.RenderSuccess
}
