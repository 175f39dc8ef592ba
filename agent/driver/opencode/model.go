package opencode

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/environ"
)

// ownService is opencode's provider, which has free models for those with no login.
const ownService = "opencode"

// provider is an entry of opencode's catalogue, or of the providers that it can use now.
type provider struct {
	ID, Source string
	Env        []string // the variables that it reads
	Stored     string   // the kind of its stored login, if it has one
	Options    endpoint
	Models     map[string]listedModel
}

type endpoint struct{ APIKey, BaseURL string }

type listedModel struct{ Cost price }

type price struct{ Input float64 }

func (p provider) free(model string) bool {
	return p.ID == ownService && p.Models[model].Cost.Input == 0
}

// offer is the providers that the process has a login for, the preferred ones first.
type offer struct {
	Providers []provider
	Default   map[string]string // each one's model
	config    configFile        // as the process has merged it
}

// splitModel takes provider/model#variant apart.
func splitModel(name string) (provider, model, variant string) {
	name, variant, _ = strings.Cut(name, "#")
	provider, model, _ = strings.Cut(name, "/")
	return provider, model, variant
}

func (o offer) find(model string) (p provider, connected, offered bool) {
	id, name, _ := splitModel(model)
	i := slices.IndexFunc(o.Providers, func(p provider) bool { return p.ID == id })
	if i < 0 {
		return provider{}, false, false
	}
	_, offered = o.Providers[i].Models[name]
	return o.Providers[i], true, offered
}

// withheldError means that the user has variables for a provider that the process was not given.
type withheldError struct{ variables []string }

func (e withheldError) Error() string { return "opencode needs " + strings.Join(e.variables, ", ") }

// chooseModel gives the model that plain opencode would use, unless that is a free one that the user did not choose.
func (s *session) chooseModel(ctx context.Context, u user, usable offer) (agent.Account, error) {
	named := cmp.Or(s.Spec.Model, usable.config.modelFor(u.defaultAgent))
	if u.accepted["model"] != nil {
		named = cmp.Or(s.Spec.Model, string(usable.config.Model))
	}
	wanted := u.recent
	if named != "" {
		wanted = []string{named}
	}
	for _, model := range wanted {
		p, connected, offered := usable.find(model)
		if offered && len(s.withheld(u.env, p)) == 0 {
			return p.account(model), nil
		}
		if err := s.checkWithheld(ctx, u.env, providerOf(model)); err != nil {
			return agent.Account{}, err
		}
		switch {
		case named == "":
		case connected || !strings.Contains(model, "/"):
			return agent.Account{}, program.UnknownModel("it does not offer " + model + "; `opencode models` lists them")
		default:
			return agent.Account{}, program.NoLoginFor(model)
		}
	}
	return s.defaultModel(ctx, u, usable)
}

// defaultModel is for a user who has never chosen one. It is never a free one: that
// service may train on the code, and refuses an agent without its own shell.
func (s *session) defaultModel(ctx context.Context, u user, usable offer) (agent.Account, error) {
	for _, p := range usable.Providers {
		if model := usable.Default[p.ID]; model != "" && !p.free(model) {
			return p.account(p.ID + "/" + model), nil
		}
	}
	if err := s.checkWithheld(ctx, u.env, ""); err != nil {
		return agent.Account{}, err
	}
	if own, connected, _ := usable.find(ownService); connected && !own.anonymous() {
		return agent.Account{}, program.UnknownModel("you have chosen none, and its default is the free " + usable.Default[ownService])
	}
	return agent.Account{}, program.LoggedOut()
}

// anonymous reports whether it is opencode's own service, with no login.
func (p provider) anonymous() bool { return p.ID == ownService && p.Options.APIKey == "public" }

// checkWithheld looks a provider up in the catalogue, or with "" the first whose
// variables the user has. It returns a withheldError if the process lacks those.
func (s *session) checkWithheld(ctx context.Context, env environ.Env, id string) error {
	catalogue, err := s.server.catalogue(ctx, s.dialect)
	if err != nil {
		return err
	}
	for _, p := range catalogue {
		if variables := s.withheld(env, p); len(variables) > 0 && (id == p.ID || id == "") {
			return withheldError{append(variables, cloudVariables[p.ID]...)}
		}
	}
	return nil
}

// withheld are those of a provider's variables that the user has and the process lacks.
func (s *session) withheld(env environ.Env, p provider) []string {
	return slices.DeleteFunc(slices.Clone(p.Env), func(name string) bool {
		return env.Get(name) == "" || s.server.env.Get(name) != ""
	})
}

func (p provider) account(model string) agent.Account {
	_, name, _ := splitModel(model)
	prices := map[string]float64{}
	for other, listed := range p.Models {
		prices[p.ID+"/"+other] = listed.Cost.Input
	}
	account := agent.Account{Model: model, Cheaper: agent.NextCheaper(p.Models[name].Cost.Input, prices)}
	switch {
	case p.anonymous():
		account.Login = agent.NoLogin
	case p.Stored == "oauth":
		account.Login = "oauth"
	case p.Stored != "" && p.Stored != "external", p.Source == "env" && cloudVariables[p.ID] == nil, p.Options.APIKey != "":
		account.Login = "api key"
	default:
		account.Login = "the provider's own settings"
	}
	if address, err := url.Parse(p.Options.BaseURL); err == nil && address.Host != "" {
		account.Login += " at " + address.Host
	}
	if p.free(name) {
		account.Warning = model + " is a free model of opencode's own service, which may keep your code and train on it; " +
			"for another, run `" + program.Login + "` or use --model"
	}
	return account
}
