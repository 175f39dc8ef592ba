package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/tui/frame"
	"ultraplan/tui/progress"
)

type trackCommand struct {
	*app
	task         string
	done, undone []int
	json         bool
}

func newTrackCommand(a *app) *cobra.Command {
	c := &trackCommand{app: a}
	cmd := &cobra.Command{
		Use:   "track [FILE]",
		Short: "Show and tick a task list",
		Long: `Show and tick a task list: FILE, else task_plan.md here, else the one in .ultraplan/.
On a terminal and without flags, it follows the file live.`,
		Example: `  ultraplan track --init "Add OAuth login"
  ultraplan track --done 1,2
  ultraplan track specs/tasks.md --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("init") {
				if err := c.initTracking(c.task, args); err != nil {
					return err
				}
			}
			return c.track(cmd.Context(), args)
		},
	}
	cmd.Flags().StringVar(&c.task, "init", "", "create task_plan.md and notes.md here for `TASK`; never overwrites")
	cmd.Flags().IntSliceVar(&c.done, "done", nil, "tick task `N` (repeatable, or 1,2,3)")
	cmd.Flags().IntSliceVar(&c.undone, "undo", nil, "untick task `N` (repeatable, or 1,2,3)")
	cmd.Flags().BoolVar(&c.json, "json", false, "print the list as JSON")
	return cmd
}

func (c *trackCommand) initTracking(task string, args []string) error {
	if strings.TrimSpace(task) == "" || len(args) > 0 {
		return badInput(errors.New(`--init takes one task, in quotes, and no file: ultraplan track --init "Add OAuth login"`))
	}
	made, err := track.Init(".", task, time.Now())
	if len(made) > 0 {
		c.progress("Created %s.", strings.Join(made, " and "))
	}
	return err
}

func (c *trackCommand) track(ctx context.Context, args []string) error {
	file, err := findTaskList(args)
	if err != nil {
		return badInput(err)
	}
	list, err := file.Read()
	if err != nil {
		return badInput(err)
	}
	changes := c.task != "" || len(c.done)+len(c.undone) > 0
	if c.terminal() && !c.json && !changes {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		host := &frame.Host{}
		return c.show(ctx, host, frame.Alone("track", short(file.Path()), progress.Track(ctx, host, file)))
	}
	if err := c.tick(file, list); err != nil {
		return err
	}
	if list, err = file.Read(); err != nil {
		return err
	}
	if !c.json {
		c.printTasks(short(file.Path()), list)
		return nil
	}
	return c.printJSON(struct {
		Path     string       `json:"path"`
		Title    string       `json:"title"`
		Done     int          `json:"done"`
		Total    int          `json:"total"`
		Complete bool         `json:"complete"`
		Items    []track.Item `json:"items"`
	}{file.Path(), list.Title, list.Done(), len(list.Items), list.Complete(), append([]track.Item{}, list.Items...)})
}

// findTaskList follows a link only where the user named it.
func findTaskList(args []string) (track.File, error) {
	state, err := disk.UserState()
	if err != nil {
		return track.File{}, err
	}
	if len(args) > 0 {
		path := args[0]
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, track.ListFile)
		}
		resolved, err := filepath.EvalSymlinks(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w; name a task list, or start one with --init TASK", fs.ErrNotExist)
		}
		return track.File{Folder: disk.At(filepath.Dir(resolved)), Name: filepath.Base(resolved), State: state}, disk.Explain(path, err)
	}
	r, err := here()
	if err != nil {
		return track.File{}, err
	}
	for _, folder := range []disk.Folder{disk.At("."), store.Untrusting(r.Root).Folder, disk.At(r.Root)} {
		if folder.Exists(track.ListFile) {
			return track.File{Folder: folder, Name: track.ListFile, State: state}, nil
		}
	}
	return track.File{}, errors.New(`there is no task_plan.md here or in .ultraplan/, where 'ultraplan execute' makes one; name a file, or start one with: ultraplan track --init "TASK"`)
}

// tick checks every number before it changes anything.
func (c *trackCommand) tick(file track.File, list *track.List) error {
	numbers := slices.Concat(c.undone, c.done)
	for _, number := range numbers {
		if _, err := list.Item(number); err != nil {
			return badInput(fmt.Errorf("%s: %w; 'ultraplan track' numbers them", short(file.Path()), err))
		}
		if slices.Contains(c.undone, number) && slices.Contains(c.done, number) {
			return badInput(fmt.Errorf("task %d is named by both --done and --undo; choose one", number))
		}
	}
	for _, number := range numbers {
		if err := file.Tick(list.Items[number-1], slices.Contains(c.done, number), time.Now()); err != nil {
			return err
		}
	}
	return nil
}

func (c *trackCommand) printTasks(path string, list *track.List) {
	if list.Title != "" {
		c.printf("%s\n", list.Title)
	}
	phase, digits := "", len(strconv.Itoa(len(list.Items)))
	for _, item := range list.Items {
		if item.Phase != phase {
			phase = item.Phase
			c.printf("\n%s\n", phase)
		}
		mark := "[ ]"
		switch {
		case item.Done:
			mark = "[x]"
		case item.Skipped():
			mark = track.SkipMark
		case item.Active():
			mark = "[/]"
		}
		c.printf("  %*d %s%s %s\n", digits, item.Number, strings.Repeat("  ", item.Depth), mark, item.Text)
	}
	switch next := slices.IndexFunc(list.Items, func(item track.Item) bool { return !item.Done }); {
	case len(list.Items) == 0:
		c.printf("%s has no tasks; write one as: - [ ] what to do\n", text.Line(path))
	case next < 0:
		c.printf("\n%s: %d of %[2]d done; complete\n", text.Line(path), list.Done())
	default:
		c.printf("\n%s: %d of %d done; next is %d\n", text.Line(path), list.Done(), len(list.Items), next+1)
	}
}
