package agent

import (
	"context"

	"ultraplan/plan/ask"
)

type askArguments struct {
	Questions []ask.Question `json:"questions" jsonschema:"related questions, asked together"`
}

// AskTool is `ask_user`. Its function gets a checked batch, and may wait for hours.
func AskTool(answer func(context.Context, []ask.Question) ([]ask.Answer, error)) Tool {
	const description = "Ask the user a batch of questions that only they can answer, and wait for the answers. " +
		"They can always type their own answer or leave the choice to you, so add no option for either. " +
		"Never ask what the code can tell you, and never ask for approval."
	return NewTool("ask_user", description, func(ctx context.Context, a askArguments) (string, error) {
		if err := ask.Validate(a.Questions); err != nil {
			return "", err
		}
		answers, err := answer(ctx, a.Questions)
		if err != nil {
			return "", err
		}
		return ask.Transcript(a.Questions, answers), nil
	})
}
