package guards

import "strings"

// shapes returns the rules for secrets that are known by their look.
func shapes() []rule {
	rules := []rule{{"://", maskableURLPassword}, {"-----BEGIN ", privateKeyBody}}
	for _, family := range []struct {
		prefixes string
		token
	}{
		{"ghp_ gho_ ghu_ ghs_ ghr_", token{least: 20}},
		{"github_pat_ glpat- pypi-AgE", token{least: 20, extra: "_-"}},
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", token{least: 16}},
		{"xoxb- xoxp- xoxa- xoxs- xapp-", token{least: 16, extra: "-", ambiguous: true}},
		{"sk-", token{least: 20, extra: "_-", ambiguous: true}},
		{"hf_ npm_ gsk_ xai- dop_v1_", token{least: 30, ambiguous: true}},
		{"AIza", token{least: 35, extra: "_-", ambiguous: true}},
	} {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			rules = append(rules, rule{prefix, family.locate})
		}
	}
	return append(rules, rule{"AKIA", awsKeyID}, rule{"ASIA", awsKeyID}, rule{"eyJ", webToken})
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// runEnd returns where the letters, digits and extra bytes from s[i] on end.
func runEnd(s string, i int, extra string) int {
	for i < len(s) && (isAlphanumeric(s[i]) || strings.IndexByte(extra, s[i]) >= 0) {
		i++
	}
	return i
}

// startsWord tells sk-… from task-…. An escape before it, as in \n, %3D or a
// terminal's colour code, is no part of a word.
func startsWord(s string, i int) bool {
	return i == 0 || !isAlphanumeric(s[i-1]) ||
		i >= 2 && (s[i-2] == '\\' || s[i-1] == 'm' && (s[i-2] == '[' || isDigit(s[i-2]))) || i >= 3 && s[i-3] == '%'
}

// token is a prefix followed by at least so many letters, digits and extra bytes.
type token struct {
	least     int
	extra     string
	ambiguous bool // names start like this too, so the rest must look random
}

func (t token) locate(s string, start, body int) (int, int) {
	const sample = 96
	head := s[body:runEnd(s[:min(len(s), body+sample)], body, t.extra)]
	if len(head) < t.least || strings.Trim(head, "xX_-") == "" || t.ambiguous && (!startsWord(s, start) || !looksRandom(head)) {
		return 0, 0
	}
	return start, runEnd(s, body, t.extra)
}

// looksRandom looks for a piece that no name would have: long and with a digit,
// or longer than any word.
func looksRandom(s string) bool {
	for i := 0; i < len(s); i++ {
		end := runEnd(s, i, "")
		if piece := s[i:end]; len(piece) >= 20 || len(piece) >= 10 && strings.ContainsAny(piece, "0123456789") {
			return true
		}
		i = end
	}
	return false
}

func awsKeyID(s string, start, body int) (int, int) {
	const length = 16
	end := runEnd(s[:min(len(s), body+length+1)], body, "")
	if end != body+length || !startsWord(s, start) || strings.ContainsFunc(s[body:end], func(r rune) bool { return r >= 'a' }) {
		return 0, 0
	}
	return start, end
}

// webToken finds a signed JSON Web Token: two JSON objects and a signature.
func webToken(s string, start, _ int) (int, int) {
	const maxHeader, minSignature = 256, 16
	if !startsWord(s, start) {
		return 0, 0
	}
	header := runEnd(s[:min(len(s), start+maxHeader)], start, "_-")
	if !strings.HasPrefix(s[header:], ".eyJ") {
		return 0, 0
	}
	claims := runEnd(s, header+1, "_-")
	if end := runEnd(s, claims+1, "_-"); strings.HasPrefix(s[claims:], ".") && end-claims > minSignature {
		return start, end
	}
	return 0, 0
}

// urlPassword finds the password of the URL whose authority starts at s[i].
func urlPassword(s string, i int) (start, end int) {
	authority := s[i:]
	if stop := strings.IndexAny(authority, "/ \t\r\n\"'`\\<>"); stop >= 0 {
		authority = authority[:stop]
	}
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || at < colon || authority[0] == '[' {
		return 0, 0
	}
	// In host:8080?to=a@b the colon leads a port.
	password := authority[colon+1 : at]
	if rest := strings.TrimLeft(password, "0123456789"); rest != password && strings.IndexAny(rest, "?#,;") == 0 {
		return 0, 0
	}
	return i + colon + 1, i + at
}

// maskableURLPassword leaves the URLs of templates and examples alone, so that
// the files that hold them can still be edited.
func maskableURLPassword(s string, _, authority int) (int, int) {
	start, end := urlPassword(s, authority)
	if start == end || isPlaceholder(s[start:end]) {
		return 0, 0
	}
	return start, end
}

// urlPasswords returns the password of each URL in s.
func urlPasswords(s string) []string {
	var passwords []string
	for _, rest := range strings.Split(s, "://")[1:] {
		if start, end := urlPassword(rest, 0); start < end {
			passwords = append(passwords, rest[start:end])
		}
	}
	return passwords
}

// privateKeyBody finds what follows a PEM header, also when its lines are
// numbered, quoted or cut short. Code that only names the header has no body.
func privateKeyBody(s string, _, label int) (int, int) {
	const dashes, base64, minLine, maxGap = "-----", "+/=", 40, 200
	kind, _, closed := strings.Cut(s[label:min(len(s), label+40)], dashes)
	if !closed || !strings.Contains(kind, "PRIVATE KEY") {
		return 0, 0
	}
	start := label + len(kind) + len(dashes)
	end := start
	for i := start; i < len(s) && i-end <= maxGap; {
		if strings.HasPrefix(s[i:], dashes) {
			bare := runEnd(s[:i], start, base64+"-\r\n") == i && strings.TrimSpace(s[start:i]) != ""
			if strings.HasPrefix(s[i:], dashes+"END") && (end > start || bare) {
				end = i
			}
			break
		}
		next := runEnd(s, i, base64)
		if next-i >= minLine {
			end = next
		}
		i = max(next, i+1)
	}
	body := s[start:end]
	return end - len(strings.TrimLeft(body, "\r\n")), start + len(strings.TrimRight(body, "\r\n"))
}
