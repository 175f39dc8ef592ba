package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// Options are a conversation's settings, such as "mode" and "model", as the program last told them.
type Options []sdk.SessionConfigOption

// Open begins a conversation in dir, or with an id resumes that one.
func (s *Session) Open(ctx context.Context, dir, id string) (Options, error) {
	if id != "" {
		request := sdk.ResumeSessionRequest{SessionId: sdk.SessionId(id), Cwd: dir}
		resumed, err := sdk.SendRequest[sdk.ResumeSessionResponse](s.process.conn, ctx, sdk.AgentMethodSessionResume, request)
		if err == nil {
			s.adopt(request.SessionId)
		}
		return resumed.ConfigOptions, err
	}
	request := sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}}
	made, err := sdk.SendRequest[sdk.NewSessionResponse](s.process.conn, ctx, sdk.AgentMethodSessionNew, request)
	if err == nil {
		s.adopt(made.SessionId)
	}
	return made.ConfigOptions, err
}

func (s *Session) adopt(id sdk.SessionId) {
	s.id = id
	s.process.route(s)
}

// Choose sets an option.
func (s *Session) Choose(ctx context.Context, option, value string) (Options, error) {
	request := sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{
		SessionId: s.id, ConfigId: sdk.SessionConfigId(option), Value: sdk.SessionConfigValueId(value),
	}}
	answer, err := sdk.SendRequest[sdk.SetSessionConfigOptionResponse](
		s.process.conn, ctx, sdk.AgentMethodSessionSetConfigOption, request,
	)
	return answer.ConfigOptions, err
}

// Current is the value of an option, or empty if there is no such option.
func (o Options) Current(id string) string {
	for _, option := range o {
		if option.Select != nil && string(option.Select.Id) == id {
			return string(option.Select.CurrentValue)
		}
	}
	return ""
}
