package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"ultraplan/agent"
)

// streamLag is the longest that an answered prompt waits for the event stream to catch up.
const streamLag = 10 * time.Second

// v1 is the dialect of version 1, which reads the lane's config as that of a project.
type v1 struct {
	*session
	summary string // the ID of the latest message that compacts the conversation
	speech  string // the ID of the latest part that is text, and not a thought
}

func (v *v1) path() string { return "/session/" + v.conversation }

func (v *v1) load(ctx context.Context, u user) (offer, error) {
	config, err := get[configFile](ctx, v.api, "/config")
	if err != nil {
		return offer{}, v.explainConfig(err)
	}
	if _, loaded := config.Agent[v.lane]; !loaded {
		return offer{}, program.Unlocked("it did not take the restricted agent")
	}
	usable, err := get[offer](ctx, v.api, "/config/providers")
	if err != nil {
		return offer{}, err
	}
	for i, p := range usable.Providers {
		usable.Providers[i].Stored = u.logins[p.ID].Type
	}
	undeclared := func(p provider) bool { return !slices.Contains(u.providers, p.ID) }
	usable.Providers = append(slices.DeleteFunc(slices.Clone(usable.Providers), undeclared), usable.Providers...)
	usable.config = config
	return usable, nil
}

// explainConfig names the file that an answer complains of.
func (v *v1) explainConfig(err error) error {
	var complaint struct {
		Data struct {
			Path, Message string
			Issues        []struct{ Message string }
		}
	}
	refused, answered := errors.AsType[*statusError](err)
	if !answered || json.Unmarshal(refused.body, &complaint) != nil || complaint.Data.Path == "" {
		return err
	}
	for _, issue := range complaint.Data.Issues {
		complaint.Data.Message += " " + issue.Message
	}
	return program.Misconfigured(complaint.Data.Path, complaint.Data.Message)
}

func (v *v1) catalogue(ctx context.Context) (providers []provider, err error) {
	listed, err := get[struct{ All []provider }](ctx, v.api, "/provider")
	for _, p := range listed.All {
		providers = append(providers, provider{ID: p.ID, Env: p.Env})
	}
	return providers, err
}

func (v *v1) open(ctx context.Context, id string) (string, error) {
	// opencode goes on in silence without a server that fails.
	servers, err := get[map[string]serverState](ctx, v.api, "/mcp")
	err = cmp.Or(err, v.checkRelay(servers[agent.HostServer]))
	if err != nil {
		return "", err
	}
	if id != "" {
		return id, forgotten(v.api.order(ctx, http.MethodGet, "/session/"+id, nil))
	}
	made, err := query[struct{ ID string }](ctx, v.api, http.MethodPost, "/session", []byte("{}"))
	return made.ID, err
}

func (v *v1) prompt(ctx context.Context, text string, images []agent.Image) error {
	type part struct {
		Type string `json:"type"`
		Text string `json:"text,omitempty"`
		Mime string `json:"mime,omitempty"`
		URL  string `json:"url,omitempty"`
	}
	var message struct {
		Agent string `json:"agent"`
		Model struct {
			Provider string `json:"providerID"`
			ID       string `json:"modelID"`
		} `json:"model"`
		Variant string `json:"variant,omitempty"`
		Parts   []part `json:"parts"`
	}
	message.Agent = v.lane
	message.Model.Provider, message.Model.ID, message.Variant = splitModel(v.Identity.Model)
	message.Parts = []part{{Type: "text", Text: text}}
	for _, image := range images {
		message.Parts = append(message.Parts, part{Type: "file", Mime: image.MediaType, URL: image.URL()})
	}
	answer, err := query[struct{ Info struct{ ID string } }](ctx, v.api, http.MethodPost, v.path()+"/message", encode(message))
	if v.stopping() {
		answer.Info.ID = "" // it may be that of an earlier turn
	}
	ctx, cancel := context.WithTimeout(ctx, streamLag)
	defer cancel()
	v.awaitSettled(ctx, answer.Info.ID)
	return err
}

func (v *v1) abort(ctx context.Context) error {
	return v.api.order(ctx, http.MethodPost, v.path()+"/abort", nil)
}

func (v *v1) dispose(ctx context.Context) error {
	return v.api.order(ctx, http.MethodPost, "/instance/dispose", nil)
}
