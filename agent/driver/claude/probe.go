package claude

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/process"
)

// login is what the CLI tells of its login, in the handshake.
type login struct{ SubscriptionType, TokenSource, APIKeySource, APIProvider string }

var providerNames = map[string]string{
	"bedrock": "Amazon Bedrock", "mantle": "Amazon Bedrock Mantle", "vertex": "Google Vertex AI", "foundry": "Microsoft Foundry",
}

// kind is empty if there is no login.
func (l login) kind() string {
	has := func(source string) bool { return source != "" && source != "none" }
	oauth := l.TokenSource == "claude.ai" || strings.Contains(l.TokenSource, "OAUTH")
	switch {
	case l.APIProvider != "" && l.APIProvider != "firstParty":
		return cmp.Or(providerNames[l.APIProvider], l.APIProvider)
	case l.SubscriptionType != "":
		return subscription
	case l.APIKeySource == "apiKeyHelper":
		return keyHelper
	case has(l.TokenSource) && !oauth:
		return "token"
	case has(l.APIKeySource):
		return "api key"
	case oauth:
		return subscription
	}
	return ""
}

const (
	subscription = "subscription"
	keyHelper    = "api key helper"
)

// gateway is the host that stands in for a provider's own, or empty.
func (l login) gateway(env environ.Env) string {
	addresses := env.Only("ANTHROPIC_*_BASE_URL")
	if l.APIProvider == "firstParty" {
		addresses = env.Only("ANTHROPIC_BASE_URL")
	}
	for _, name := range addresses.Names() {
		if address, err := url.Parse(env.Get(name)); err == nil && address.Host != "" {
			return address.Host
		}
	}
	return ""
}

// Identify implements agent.Agent.
func (a *Agent) Identify(ctx context.Context, spec agent.Spec) (agent.Account, error) {
	account, err := a.AccountOf(ctx, spec, a.start)
	if err == nil && account.Login == "" {
		return account, program.LoggedOut()
	}
	return account, err
}

// offeredModel is a choice of the CLI's. Its description has the price, unless the login is not billed by the token.
type offeredModel struct{ Value, ResolvedModel, Description string }

func (s *session) account(model string) agent.Account {
	prices, own := map[string]float64{}, 0.0
	for _, offered := range s.models {
		prices[offered.Value] = dollarsIn(offered.Description)
		if offered.ResolvedModel == model {
			own = prices[offered.Value]
		}
	}
	delete(prices, "default")
	account := agent.Account{Model: model, Login: s.login.kind(), Cheaper: agent.NextCheaper(own, prices)}
	if host := s.login.gateway(s.user.env); host != "" && account.Login != "" {
		account.Login += " at " + host
	}
	return account
}

// Probe implements agent.Agent. It also runs the user's apiKeyHelper, whose failure
// the CLI would show only at its first request.
func (a *Agent) Probe(ctx context.Context, spec agent.Spec) agent.Health {
	account, err := a.Identify(ctx, spec)
	user, _ := a.loadUser(spec.Access) // Identify has reported any fault
	env := user.minimalEnv(spec.PassEnv)
	if helper := asText(user.preferences["apiKeyHelper"]); err == nil && strings.HasPrefix(account.Login, keyHelper) {
		err = tryHelper(ctx, helper, cmp.Or(spec.Access.Root, "/"), env)
	}
	return a.Health(a.Version(ctx), account, err)
}

// tryHelper runs an apiKeyHelper as the CLI would, and drops the key. An empty
// command is that of an organisation's settings, which is not tried.
func tryHelper(ctx context.Context, command, dir string, env environ.Env) error {
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	key, complaint := process.NewClip(1<<10), process.NewClip(1<<10)
	code, err := process.Run(ctx, process.Command{Argv: []string{"/bin/sh", "-c", command}, Dir: dir, Env: env}, key, complaint)
	switch {
	case err != nil:
		return program.NoCredentials("apiKeyHelper: " + err.Error())
	case code != 0:
		return program.NoCredentials(fmt.Sprintf("apiKeyHelper ended with exit code %d: %s", code, complaint))
	case strings.TrimSpace(key.String()) == "":
		return program.NoCredentials("apiKeyHelper printed no key")
	}
	return nil
}
