package tui

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// A Dialogue asks questions at a terminal.
type Dialogue struct {
	in       *bufio.Reader
	keyboard *os.File // what in reads
	out      *os.File
}

// NewDialogue returns nil unless somebody can both see a question and answer it.
func NewDialogue(in, out *os.File) *Dialogue {
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) || inBackground(in) {
		return nil
	}
	return &Dialogue{bufio.NewReader(in), in, out}
}

// Say shows foreign text.
func (d *Dialogue) Say(words string) {
	fmt.Fprint(d.out, join(StyleOf(d.out).block("", plain, words)))
}

// Ask shows a question with a hint, and returns the next line that is not blank,
// or for a blank one the fallback, if there is one. Ctrl-D gives io.EOF. After
// an error the Dialogue is over.
func (d *Dialogue) Ask(ctx context.Context, question, hint, fallback string) (string, error) {
	s := StyleOf(d.out)
	lines := append([]string{""}, s.block(s.mark(mark{"?", yellow}), bold, question)...)
	if hint != "" {
		lines = append(lines, s.block("  ", faint, hint)...)
	}
	fmt.Fprint(d.out, join(lines))
	for {
		fmt.Fprint(d.out, s.paint(cyan, "> "))
		answer, err := d.readLine(ctx)
		switch answer = strings.TrimSpace(answer); {
		case err != nil:
			fmt.Fprintln(d.out)
			return "", err
		case answer != "":
			return answer, nil
		case fallback != "":
			return fallback, nil
		}
	}
}

// DropTypeahead forgets the lines that were typed before now.
func (d *Dialogue) DropTypeahead(ctx context.Context) { d.waitingLines(ctx) }

// Consult is Ask for an answer in free words: lines pasted together are one answer.
func (d *Dialogue) Consult(ctx context.Context, question, hint string) (string, error) {
	answer, err := d.Ask(ctx, question, hint, "")
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(answer + "\n" + d.waitingLines(ctx)), ctx.Err()
}

func (d *Dialogue) waitingLines(ctx context.Context) string {
	var lines strings.Builder
	for ctx.Err() == nil && (d.in.Buffered() > 0 || hasInput(d.keyboard)) {
		line, err := d.readLine(ctx)
		if lines.WriteString(line); err != nil {
			break
		}
	}
	return lines.String()
}

// readLine leaves its read behind if ctx ends, since a terminal's cannot be cancelled.
func (d *Dialogue) readLine(ctx context.Context) (string, error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = d.in.ReadString('\n')
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
