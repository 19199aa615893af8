package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/text"
)

const (
	nearestLines = 20
	nearestWidth = 300
	tryAgain     = "\nTry again, quoting the text exactly as it is here, without the line numbers."
)

// missError shows the part of the file that the model most likely meant, so
// that its next try can quote it.
func missError(view, wanted string) error {
	lines := strings.Split(strings.TrimSuffix(view, "\n"), "\n")
	quoted := strings.Split(strings.Trim(wanted, "\n"), "\n")
	start, found := alignLines(lines, quoted)
	if !found {
		start, found = alignWords(lines, quoted)
	}
	if !found && view != "" && len(lines) <= nearestLines {
		return errors.New("the old text is not in the file, which holds only:" + numbered(lines, 0) + tryAgain)
	} else if !found {
		return errors.New("the old text is not in the file, and nothing there is like it; read the file again")
	}

	region := lines[start:min(len(lines), start+len(quoted))]
	var message strings.Builder
	message.WriteString("the old text is not in the file")
	if squeeze(strings.Join(region, "\n")) == squeeze(wanted) {
		message.WriteString(" (it differs only in tabs, spaces or line breaks)")
	}
	message.WriteString("; the nearest lines are:")
	agreed := 0
	for agreed < len(region) && region[agreed] == quoted[agreed] {
		agreed++
	}
	from := max(0, start-1, start+agreed-nearestLines/2)
	to := min(len(lines), start+len(quoted)+1, from+nearestLines)
	return errors.New(message.String() + numbered(lines[from:to], from) + tryAgain)
}

// numbered lists lines as read does, counting on from those skipped.
func numbered(lines []string, skipped int) string {
	var list strings.Builder
	for i, line := range lines {
		if len(line) > nearestWidth {
			line = text.Line(line, nearestWidth)
		}
		fmt.Fprintf(&list, "\n%d\t%s", skipped+i+1, line)
	}
	return strings.ToValidUTF8(list.String(), "\uFFFD")
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// alignLines lets each line that the file shares with the quotation, white
// space aside, vote by its length for where the quotation starts.
func alignLines(lines, quoted []string) (start int, found bool) {
	const shortestTelling = 4 // a lone brace is everywhere
	position := map[string]int{}
	for i, line := range slices.Backward(quoted) {
		position[squeeze(line)] = i
	}
	votes := make([]int, len(lines))
	for i, line := range lines {
		key := squeeze(line)
		if at, shared := position[key]; shared {
			votes[max(0, i-at)] += len(key)
		}
	}
	most := slices.Max(votes)
	return slices.Index(votes, most), most >= shortestTelling
}

// alignWords finds the line that has most letter pairs in common with the
// longest quoted line (the Dice coefficient).
func alignWords(lines, quoted []string) (start int, found bool) {
	longest := slices.MaxFunc(quoted, func(a, b string) int { return len(a) - len(b) })
	wanted := strings.TrimSpace(longest)
	seenOn := make([]int32, 1<<16) // by letter pair: 0 if not wanted, else the last line to have it
	for i := 1; i < len(wanted); i++ {
		seenOn[int(wanted[i-1])<<8|int(wanted[i])] = -1
	}
	best := 0.25
	for n, line := range lines {
		line = strings.TrimSpace(line)
		shared := 0
		for i := 1; i < len(line); i++ {
			if last := &seenOn[int(line[i-1])<<8|int(line[i])]; *last != 0 && *last != int32(n+1) {
				*last = int32(n + 1)
				shared++
			}
		}
		if score := 2 * float64(shared) / float64(len(line)+len(wanted)+1); score > best {
			best, start, found = score, n, true
		}
	}
	return max(0, start-slices.Index(quoted, longest)), found
}
