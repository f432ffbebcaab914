package plan

import (
	"cmp"
	"fmt"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// GetTimeLimit returns the time limit of one attempt. It defaults to the profile's maxTime.
func (p *Plan) GetTimeLimit() job.Duration { return cmp.Or(p.Job.Time, p.Job.MaxTime) }

func (p *Plan) checkTime() {
	j, ref := p.Job, p.At("time")
	if limit := p.At("maxTime").Field(); j.MaxTime != 0 && j.Time > j.MaxTime {
		p.diagnostics.Add(ref.NewMaxTimeError(limit))
	}
	for _, ref := range []job.FieldRef{ref, p.At("maxTime")} {
		if field := ref.Field(); field != nil && isMinutesAndSeconds(field.Text) {
			first, second, _ := strings.Cut(field.Text, ":")
			formatAs := func(firstUnit, secondUnit string) string {
				return strings.TrimSuffix(fmt.Sprint(first, firstUnit, " ", second, secondUnit), " 00"+secondUnit)
			}
			p.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s is %s, which is minutes and seconds to Slurm but reads like hours and minutes", ref, field.Text).
				WithSuggestion("write %q or %q", formatAs("m", "s"), formatAs("h", "m")))
		}
	}
}

func isMinutesAndSeconds(text string) bool {
	return strings.Count(text, ":") == 1 && !strings.Contains(text, "-")
}
