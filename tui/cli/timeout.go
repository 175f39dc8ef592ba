package cli

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
)

// timeoutFlag is --timeout as ultra-plan has it, with its variable and its default.
type timeoutFlag struct{ seconds string }

func (f *timeoutFlag) bind(cmd *cobra.Command, of string) {
	cmd.Flags().StringVar(&f.seconds, "timeout", "", "limit in `SECONDS` on "+of+", or 0 for none (default: $ULTRA_PLAN_TIMEOUT, or 1800)")
}

// limit is 0 for no limit.
func (f timeoutFlag) limit() (time.Duration, error) {
	name, value := "--timeout", f.seconds
	if value == "" {
		name, value = "ULTRA_PLAN_TIMEOUT", os.Getenv("ULTRA_PLAN_TIMEOUT")
	}
	if value == "" {
		return execute.DefaultTimeout, nil
	}
	seconds, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || seconds < 0 || seconds > math.MaxInt32 {
		return 0, badInput(fmt.Errorf("%s is %q; give whole seconds, or 0 for no limit", name, value))
	}
	return time.Duration(seconds) * time.Second, nil
}
