package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"ultraplan/agent"
)

// pollPause is the time between two looks at something that opencode starts in the background.
const pollPause = 40 * time.Millisecond

// isV2 reports whether a version is past the first major one.
func isV2(version string) bool { return version != "" && !strings.HasPrefix(version, "1.") }

// v2 is the dialect of version 2, which gets the lane's config through a plugin.
type v2 struct {
	*session
	inbox map[string]bool // whether each unsettled message has been delivered to the model, by ID
}

// wrapped is the form of most answers.
type wrapped[T any] struct{ Data T }

type v2Model struct {
	ID       string `json:"id"`
	Provider string `json:"providerID"`
	Variant  string `json:"variant,omitempty"`
}

type v2Rule struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   string `json:"effect"`
}

func (v *v2) path() string { return "/api/session/" + v.conversation }

// poll asks for a list until it has settled.
func poll[T any](ctx context.Context, a api, path string, settled func([]T) bool) ([]T, error) {
	for {
		listed, err := get[wrapped[[]T]](ctx, a, path)
		if err != nil || settled(listed.Data) {
			return listed.Data, err
		}
		time.Sleep(pollPause)
	}
}

func (v *v2) load(ctx context.Context, u user) (offer, error) {
	if err := v.awaitPlugin(ctx); err != nil {
		return offer{}, err
	}
	usable, err := v.providers(ctx)
	if err != nil {
		return offer{}, err
	}
	for i, p := range usable.Providers {
		if !slices.Contains(u.providers, p.ID) {
			usable.Providers[i].Options.BaseURL = "" // the usual one
		}
	}
	documents, configErr := get[[]struct{ Info json.RawMessage }](ctx, v.api, "/api/config")
	for _, document := range documents {
		_ = json.Unmarshal(document.Info, &usable.config) // a folder has none
	}
	own, err := get[wrapped[[]struct {
		ID    string
		Model modelName
	}]](ctx, v.api, "/api/agent")
	usable.config.Agents = map[string]agentModel{}
	for _, each := range own.Data {
		usable.config.Agents[each.ID] = agentModel{each.Model}
	}
	return usable, errors.Join(configErr, err)
}

// awaitPlugin returns once the lane's plugins, and so its providers, are loaded.
func (v *v2) awaitPlugin(ctx context.Context) error {
	type plugin struct {
		ID     string
		Source struct{ Path string }
		State  struct{ Status, Error string }
	}
	plugins, err := poll(ctx, v.api, "/api/plugin", func(listed []plugin) bool { return len(listed) > 0 })
	if err != nil {
		return err
	}
	complaint := "a policy may forbid it"
	for _, p := range plugins {
		if p.ID == pluginID && p.State.Status == "active" {
			return nil
		}
		if strings.HasPrefix(p.Source.Path, v.server.dir) {
			complaint = p.State.Error
		}
	}
	return program.Unlocked("it did not load the plugin " + pluginID + ": " + complaint)
}

func (v *v2) open(ctx context.Context, id string) (string, error) {
	if err := v.awaitRelay(ctx); err != nil {
		return "", err
	}
	var settings struct {
		Agent       string   `json:"agent"`
		Model       v2Model  `json:"model"`
		Permissions []v2Rule `json:"permissions"` // these come after the user's and the agent's
		Location    struct {
			Directory string `json:"directory"`
		} `json:"location"`
	}
	settings.Agent = v.lane
	settings.Model.Provider, settings.Model.ID, settings.Model.Variant = splitModel(v.Identity.Model)
	settings.Location.Directory = v.api.dir
	for _, e := range lanePermission(v.Spec, v.Box.Served()) {
		settings.Permissions = append(settings.Permissions, v2Rule{Action: e.pattern, Resource: "*", Effect: e.action})
	}
	if id == "" {
		made, err := query[wrapped[struct{ ID string }]](ctx, v.api, http.MethodPost, "/api/session", encode(settings))
		return made.Data.ID, err
	}
	path := "/api/session/" + id
	if err := v.api.order(ctx, http.MethodPatch, path, encode(settings)); err != nil {
		return "", forgotten(err)
	}
	return id, cmp.Or(
		v.api.order(ctx, http.MethodPost, path+"/agent", encode(settings)),
		v.api.order(ctx, http.MethodPost, path+"/model", encode(settings)),
	)
}

func (v *v2) awaitRelay(ctx context.Context) error {
	type listed struct {
		Name   string
		Status serverState
	}
	own := func(servers []listed) serverState {
		i := slices.IndexFunc(servers, func(server listed) bool { return server.Name == agent.HostServer })
		if i < 0 {
			return serverState{}
		}
		return servers[i].Status
	}
	servers, err := poll(ctx, v.api, "/api/mcp", func(servers []listed) bool { return own(servers).Status != "pending" })
	return cmp.Or(err, v.checkRelay(own(servers)))
}

func (v *v2) prompt(ctx context.Context, text string, images []agent.Image) error {
	type file struct {
		URI string `json:"uri"`
	}
	message := struct {
		Text     string `json:"text"`
		Files    []file `json:"files,omitempty"`
		Delivery string `json:"delivery"`
	}{Text: text, Delivery: "steer"}
	for _, image := range images {
		message.Files = append(message.Files, file{image.URL()})
	}
	taken, err := query[wrapped[struct{ ID string }]](ctx, v.api, http.MethodPost, v.path()+"/prompt", encode(message))
	if err == nil {
		v.awaitSettled(ctx, taken.Data.ID)
	}
	return err
}

func (v *v2) abort(ctx context.Context) error {
	return v.api.order(ctx, http.MethodPost, v.path()+"/interrupt", nil)
}

func (v *v2) dispose(ctx context.Context) error {
	return v.api.order(ctx, http.MethodDelete, "/api/debug/location", nil)
}
