package environ

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"
)

// Masked stands in output where a secret was.
const Masked = "[secret-withheld]"

var (
	// urlPasswords find a password, as their second group, before a URL's host (as JSON may spell
	// it; in base64; a token in the user's place) and in its query.
	// One that starts like a placeholder, such as $PASS or %s, is code and no password.
	urlPasswords = []text.Pattern{
		text.NewPattern(`(https?://)([\w-]{20,})(@|:x-oauth-basic@|:@)`),
		text.NewPattern(`(\w:\\?/\\?/[^\s/:"'\[]*:)((?:%[0-9A-F]{2}|[^\s/"'$%{<#@])[^\s/"']*)(@)`),
		text.NewPattern(`(\w://[\w.-]*:)(\d*[A-Za-z+][A-Za-z0-9+]*/[A-Za-z0-9+/]*[A-Za-z0-9+]=*|\d+/[a-z]*[A-Z0-9][A-Za-z0-9+]{4,}=*)(@)`),
		text.NewPattern(`(?i)([?&](?:[a-z]+[_-]?)*(?:token|secret|api[_-]?key|signature)=|[?&]sig=)([\w.~+/-][\w.~+/%=-]{11,})()`),
		text.NewPattern(`([?&]key=|://hooks\.slack\.com/services/\w+/\w+/|://discord\.com/api/webhooks/\d+/)([\w-]{20,})()`),
		text.NewPattern(`(\w(?:://\{\{ ?\w+ ?\}\}|\\://[\w.-]+\\):|\w://[^\s/:"']*:\$\{\w+:-)([^\s/"'$%{}<#@]+)(\}?@)`),
		text.NewPattern(`(?i)((?:://|jdbc:)[^\s"']*[?&;](?:[a-z_]*password|passwd|pass|pwd)=)([^\s"'$%{<#&;][^\s"'&;]*)()`),
	}
	// connectionPassword finds that of a database's connection string. It would find code too, so it is only for values.
	connectionPassword = text.NewPattern(`(?i)(^|[ ;])(?:password|pwd|accountkey|sharedaccesskey|-D[\w.]*password)=['"]?([^\s;'"]+)`)
	// rawPassword finds one with any characters, which only a value that is one URL can be trusted to hold. A port is none.
	rawPassword = text.NewPattern(`^([\w+]+://[^/:]*:)((?:\d*[^\d\s/$]|/)\S*)@[\w.-]+(?:[:/]|$)`)
	// driverPassword finds that of a value such as user:password@tcp(host)/name.
	driverPassword = text.NewPattern(`^([\w.-]+:)(\S+)@(?:tcp\d?\(|unix\(|/)`)
	// addressPassword finds that of user:password@tcp(host) and of Oracle's user/password@host in any text.
	addressPassword = text.NewPattern(`(\b[\w.-]+:)([^\s"'$%{<:][^\s"']*)(@tcp\d?\()|(oracle:thin:\w+/)([^\s"'$%{<][^\s"'@]*)(@)`)
	// issuedToken finds one that its issuer's prefix gives away, whatever its variable is called.
	issuedToken = text.NewPattern(`^()((?:[sr]k_(?:live|test)_|sk-|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|whsec_)[\w-]{12,})$`)
	// fullToken finds one in any text, by its issuer's prefix and its length. Its group may be the end of a colour's code.
	fullToken = text.NewPattern(`(\b|\dm)(?:` + strings.Join(tokenMarks, "|") + `)[\w-]{20,}`)
	// diffedSecret finds, as its second group, a value that a diff shows of an .env file, which may no longer have it.
	diffedSecret = text.NewPattern(`(?m)^([-+](?:export )?[A-Z_]*(?:SECRET|PASSWORD|TOKEN|KEY)[A-Z_]*=["']?)([\w+/=-]{3,}\d[\w+/=-]{3,})(["']?\r?)$`)
	// cutHeading finds a hunk's heading that git has cut at 80 bytes. Its lastWord may be the start of a secret.
	cutHeading = text.NewPattern(`(?m)^@@+ [-+\d, ]+ @@+ .{76,80}$`)
	lastWord   = text.NewPattern(`[^\s"'(]+$`)
	// longPart finds a secret among others in one value, or behind a word such as Bearer.
	longPart = text.NewPattern(`[^\s,]{6,}\d[^\s,]{6,}`)
	// ordinary values are also words and numbers of any program, such as "true" or "postgres".
	ordinary = text.NewPattern(`^(.{0,5}|[a-z]{0,11}|[0-9.]{0,7})$`)
)

// tokenMarks are those prefixes of an issuedToken that no ordinary text or test key has.
var tokenMarks = strings.Fields("ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xoxb- xoxp- sk_live_ rk_live_ sk-ant- sk-proj-")

// Mask takes secrets out of text. It is safe for concurrent use.
type Mask struct {
	values *strings.Replacer
	named  []*regexp.Regexp // each finds an ordinary value behind its variable's name
}

// NewMask masks the values of the variables that are secrets, and the password
// of any URL. A value that could be an ordinary word is masked only behind its name.
func NewMask(env Env) Mask {
	var mask Mask
	var values []string
	isSecret := env.secrets()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values = append(values, passwordsIn(value)...)
		if !isSecret(name) || value == "" || isPath(value) {
			continue
		}
		values = append(values, longPart().FindAllString(value, -1)...)
		// Output is masked a line at a time.
		for line := range strings.Lines(value) {
			values = append(values, strings.TrimSpace(line))
		}
		if ordinary().MatchString(value) {
			mask.named = append(mask.named, regexp.MustCompile(`(\b`+regexp.QuoteMeta(name)+`["']?(?:=|: ?)["']?)`+regexp.QuoteMeta(value)+`\b`))
		}
	}
	values = slices.DeleteFunc(values, ordinary().MatchString)
	// The longest comes first, since one secret may start with another.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		inJSON, _ := json.Marshal(value)
		for _, spelling := range []string{value, url.QueryEscape(value), unquoted(string(inJSON)), unquoted(strconv.Quote(value))} {
			pairs = append(pairs, spelling, Masked)
		}
	}
	mask.values = strings.NewReplacer(pairs...)
	return mask
}

func unquoted(literal string) string { return literal[1 : len(literal)-1] }

// passwordsIn gives those of a value's URLs and connection strings, as written and as decoded.
func passwordsIn(value string) (passwords []string) {
	for _, pattern := range append(slices.Clip(urlPasswords), connectionPassword, rawPassword, driverPassword, issuedToken) {
		for _, match := range pattern().FindAllStringSubmatch(value, -1) {
			decoded, _ := url.PathUnescape(match[2]) // what cannot be decoded is empty
			passwords = append(passwords, match[2], decoded)
		}
	}
	return passwords
}

// isPath reports whether a value only says where a secret is kept.
func isPath(value string) bool {
	_, err := os.Stat(value)
	return err == nil && filepath.IsAbs(value)
}

// Text is a text with its secrets masked. It loses its colours if they hide one.
func (m Mask) Text(s string) string {
	s = m.plainText(s)
	plain := text.Unstyled(s)
	if plain == s {
		return s
	}
	if masked := m.plainText(plain); masked != plain {
		return masked
	}
	return s
}

func (m Mask) plainText(s string) string {
	if strings.Contains(s, "@@ ") {
		s = cutHeading().ReplaceAllStringFunc(s, func(heading string) string { return lastWord().ReplaceAllString(heading, "…") })
	}
	s = m.values.Replace(withoutPrivateKeys(s))
	for _, pattern := range m.named {
		s = pattern.ReplaceAllString(s, "${1}"+Masked)
	}
	if slices.ContainsFunc(tokenMarks, func(mark string) bool { return strings.Contains(s, mark) }) {
		s = fullToken().ReplaceAllString(s, "${1}"+Masked)
	}
	if strings.Contains(s, "=") {
		s = diffedSecret().ReplaceAllString(s, "${1}"+Masked+"${3}")
	}
	if strings.Contains(s, "@tcp") || strings.Contains(s, "oracle:") {
		s = addressPassword().ReplaceAllString(s, "${1}${4}"+Masked+"${3}${6}")
	}
	if !strings.Contains(s, "://") && !strings.Contains(s, `:\/`) && !strings.Contains(s, "jdbc:") {
		return s
	}
	for _, pattern := range urlPasswords {
		s = pattern().ReplaceAllString(s, "${1}"+Masked+"${3}")
	}
	return s
}

var jsonString = text.NewPattern(`"(?:[^"\\]|\\.)*"`)

// JSON is a JSON text with the secrets in its strings masked, however they are escaped.
func (m Mask) JSON(data []byte) []byte {
	return jsonString().ReplaceAllFunc(data, func(literal []byte) []byte {
		var plain string
		_ = json.Unmarshal(literal, &plain) // what is no JSON reaches no model
		if safe := m.Text(plain); safe != plain {
			literal, _ = json.Marshal(safe)
		}
		return literal
	})
}

// Writer masks what is written to out, however it is split into writes. Close writes the last line.
func (m Mask) Writer(out io.Writer) io.WriteCloser { return &maskingWriter{mask: m, out: out} }

// longestSecret is how much of an endless line is held back, in bytes.
const longestSecret = 16 << 10

type maskingWriter struct {
	mask Mask
	out  io.Writer
	held []byte // the line that has not ended
}

func (w *maskingWriter) Write(data []byte) (int, error) {
	w.held = append(w.held, data...)
	ended := bytes.LastIndexAny(w.held, "\r\n") + 1
	ready := w.mask.Text(string(w.held[:ended]))
	w.held = w.held[ended:]
	if len(w.held) > 4*longestSecret {
		line := w.mask.Text(string(w.held))
		cut := max(0, len(line)-longestSecret)
		ready += line[:cut]
		w.held = []byte(line[cut:])
	}
	_, err := io.WriteString(w.out, ready)
	return len(data), err
}

func (w *maskingWriter) Close() error {
	_, err := io.WriteString(w.out, w.mask.Text(string(w.held)))
	w.held = nil
	return err
}
