package opencode

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// integration is a way to log in to one or more providers.
type integration struct {
	ID          string
	Methods     []struct{ Names []string }      // of variables
	Connections []struct{ Type, Method string } // the one in use comes first
}

func (i integration) provider() provider {
	p := provider{ID: i.ID}
	for _, method := range i.Methods {
		p.Env = append(p.Env, method.Names...)
	}
	if len(i.Connections) > 0 {
		p.Source = i.Connections[0].Type
		p.Stored = i.Connections[0].Method
	}
	return p
}

func (v *v2) catalogue(ctx context.Context) (providers []provider, err error) {
	listed, err := get[wrapped[[]integration]](ctx, v.api, "/api/integration")
	for _, each := range listed.Data {
		providers = append(providers, each.provider())
	}
	return providers, err
}

// providers gives those that can be used now, in the order in which opencode prefers their models.
func (v *v2) providers(ctx context.Context) (offer, error) {
	type model struct {
		ID, ProviderID string
		Cost           []price
		Settings       endpoint
	}
	models, modelsErr := get[wrapped[[]model]](ctx, v.api, "/api/model")
	preferred, preferredErr := get[wrapped[model]](ctx, v.api, "/api/model/default")
	active, activeErr := get[wrapped[[]struct{ ID, IntegrationID string }]](ctx, v.api, "/api/provider")
	logins, loginsErr := v.catalogue(ctx)
	loginOf := map[string]provider{}
	for _, each := range active.Data {
		id := cmp.Or(each.IntegrationID, each.ID)
		if i := slices.IndexFunc(logins, func(login provider) bool { return login.ID == id }); i >= 0 {
			loginOf[each.ID] = logins[i]
		}
	}
	if preferred.Data.ID != "" {
		models.Data = slices.Insert(models.Data, 0, preferred.Data)
	}
	usable := offer{Default: map[string]string{}}
	byID := map[string]provider{}
	for _, m := range models.Data {
		p, seen := byID[m.ProviderID]
		if !seen {
			p = loginOf[m.ProviderID]
			p.ID = m.ProviderID
			p.Options = m.Settings
			p.Models = map[string]listedModel{}
			byID[p.ID] = p
			usable.Providers = append(usable.Providers, p)
			usable.Default[p.ID] = m.ID
		}
		p.Models[m.ID] = listedModel{Cost: cmp.Or(m.Cost...)}
	}
	return usable, errors.Join(modelsErr, preferredErr, activeErr, loginsErr)
}
