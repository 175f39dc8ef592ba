package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/text"
)

// Account says where a session's requests go. Its strings are unsafe to print.
type Account struct {
	Model string
	// Login is the kind, such as "subscription" or "api key", with the host if it is not the usual one.
	Login string
	// Warning is what the user must be told before anything is sent, or empty.
	Warning string
	// Cheaper is another model of the same account, if the agent tells their prices.
	Cheaper Offer
}

// Offer is a model whose price is Share of that of the one in use.
type Offer struct {
	Model string
	Share float64
}

// NextCheaper is the dearest of some models, given with their prices, that saves a third of a price or more and is not free.
func NextCheaper(price float64, offered map[string]float64) (best Offer) {
	for _, model := range slices.Sorted(maps.Keys(offered)) {
		if share := offered[model] / price; share > best.Share && share <= 2.0/3 {
			best = Offer{Model: model, Share: share}
		}
	}
	return best
}

// NoLogin starts the Login of a model that takes none.
const NoLogin = "no login"

// String is the model and the login, on one line.
func (a Account) String() string {
	if a.Login == "" {
		return a.Model
	}
	return a.Model + " (" + a.Login + ")"
}

// ProjectSetting is what one file of a repository says about an agent's gateway,
// key, provider or model. A clone can bring it, so a session obeys it only if its
// Digest is in Access.Accepted.
type ProjectSetting struct {
	File   string   // absolute
	Lines  []string // each setting as "name = value", less any secret; unsafe to print
	Digest string   // of the file's name and exactly these settings
	// ModelOnly means that it only names another model of the user's own provider.
	ModelOnly bool
}

// NewProjectSetting describes the values that a file sets, by their keys.
func NewProjectSetting(file string, values map[string]json.RawMessage) ProjectSetting {
	content, _ := json.Marshal(values) // they were read as JSON; this sorts and compacts them
	return ProjectSetting{File: file, Lines: settingLines("", content), Digest: text.Hash(file + "\n" + string(content))}
}

var (
	passwordInURL = text.NewPattern(`(://)[^/?#\\\s]*@`)
	// substitution is how a setting takes its value from a variable or a file.
	substitution = text.NewPattern(`\{(env|file):[^}]*\}`)
)

func settingLines(name string, value json.RawMessage) (lines []string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) == nil {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			lines = append(lines, settingLines(strings.TrimPrefix(name+"."+key, "."), members[key])...)
		}
		return lines
	}
	shown := passwordInURL().ReplaceAllString(string(value), "${1}…@")
	// A key at the top names a command or a model, which must be seen whatever it is called.
	dot := strings.LastIndexByte(name, '.')
	namedLikeSecret := dot >= 0 && environ.IsSecret(name[dot+1:])
	if namedLikeSecret || strings.Contains(name, ".headers.") {
		shown = strings.Join(append(substitution().FindAllString(shown, -1), "(hidden)"), " ")
	}
	return []string{fmt.Sprintf("%s = %s", name, shown)}
}
