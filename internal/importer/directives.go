package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// sizeOptions are the sbatch and srun options that trainc derives from nodes and gpusPerNode.
var sizeOptions = strings.Fields(`nodes ntasks ntasks-per-node ntasks-per-gpu ntasks-per-socket
	gres gpus gpus-per-node gpus-per-task gpus-per-socket`)

func (c *converter) setDirectives() {
	options := c.getDirectives()
	for i, option := range options {
		if option.Name != "mail-type" && slices.ContainsFunc(options[i+1:], func(later workload.Option) bool { return later.Name == option.Name }) {
			continue
		}
		text, _ := c.translateBuildTimeText(option.Value)
		if !c.setDirective(option, text) {
			c.setField(convertDirectiveValue(option, text), "slurm", "directives", option.Name)
		}
	}
	if c.job.Get("slurm", "output") == nil && c.job.Get("slurm", "directives", "output") == nil {
		logPattern := "slurm-%j.out" // sbatch's default, which differs from trainc's
		if c.job.Get("slurm", "directives", "array") != nil {
			logPattern = "slurm-%A_%a.out"
		}
		c.setField(newString(logPattern), "slurm", "output")
	}
	if c.job.Get("name") == nil {
		base := c.file.Name[strings.LastIndexAny(c.file.Name, `/\`)+1:]
		stem, _, _ := strings.Cut(base, ".")
		c.setField(newString(job.SanitizeName(stem)), "name")
	}
	if mail := c.job.Get("slurm", "mail"); mail != nil && mail.Get("type") == nil {
		c.setField(newString("NONE"), "slurm", "mail", "type") // sbatch's default
	}
	for _, diagnostic := range c.diagnostics {
		if diagnostic.Cause == diag.UnknownOption && strings.HasPrefix(c.getLine(diagnostic.Pos), slurm.Marker) {
			c.setPluginOption(diagnostic.Pos)
		}
	}
	if shebang, _, _ := strings.Cut(c.file.Text, "\n"); strings.HasSuffix(shebang, " -l") || strings.HasSuffix(shebang, " --login") {
		c.warnf(c.file.LocateStart(), "the script no longer starts a login shell; if it needs one, source /etc/profile in slurm.setup")
	}
}

// setPluginOption copies the directive at pos, which the reader omits because only a site's SPANK plugin defines its
// option.
func (c *converter) setPluginOption(pos source.Span) {
	line, _, _ := strings.Cut(c.getLine(pos)[pos.Column()-1:], "#")
	words := strings.Fields(strings.Replace(line, "=", " ", 1))
	value := newTrue()
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		value = newScalar(strings.Trim(words[1], `"'`))
	}
	c.setField(value, "slurm", "directives", strings.TrimLeft(words[0], "-"))
}

func convertDirectiveValue(option workload.Option, text string) *job.Field {
	if option.Value == nil {
		return newTrue()
	}
	return newScalar(text)
}

// setDirective sets the dedicated field of option, and reports whether such a field exists.
func (c *converter) setDirective(option workload.Option, text string) bool {
	isUnresolved := isUnknown(option.Value) && option.Value != nil
	switch name := option.Name; name {
	case "job-name":
		c.setField(newString(strings.TrimLeft(strings.NewReplacer("/", "-", `\`, "-").Replace(text), ".")), "name")
	case "partition", "account", "qos":
		if isUnresolved && strings.Contains(option.Value.String(), " ") {
			return false
		}
		c.setField(newString(text), "slurm", name)
	case "constraint":
		c.setField(newString(text), "slurm", name)
	case "exclude":
		if text != "" {
			c.setField(newString(text), "slurm", name)
		}
	case "output", "error":
		if strings.Contains(text, "$") || strings.HasPrefix(text, "~") {
			return false
		}
		c.setField(newString(text), "slurm", name)
	case "exclusive":
		if option.Value != nil {
			return false
		}
		c.setField(newTrue(), "slurm", name)
	case "mail-user":
		if strings.Contains(option.Value.String(), " ") {
			return false
		}
		c.setField(newString(text), "slurm", "mail", "user")
	case "mail-type":
		c.appendItems(mapToList(strings.Split(strings.ToUpper(text), ","), newString), "slurm", "mail", "type")
	case "time":
		limit, err := slurm.ParseTime(text)
		if isUnresolved || err != nil {
			c.setField(newString(c.referenceParameter(parameter{name: "time", sourceText: option.Value.String() + " as a time", pos: option.Value.Pos()})), "time")
		} else {
			c.setField(newString(formatDuration(limit)), "time")
		}
	case "mem":
		return c.setMemory(option)
	case "cpus-per-task":
		tasks := max(1, c.getTasksPerNode().PositiveInt())
		if c.getTasksPerNode() == nil {
			tasks = max(1, slurm.ReadRequest(c.getDirectives()).Tasks.PositiveInt())
		}
		if isUnresolved {
			c.setField(c.convertCount(option.Value, "cpus"), "resources", "cpus")
		} else {
			c.setField(newNumber(option.Value.PositiveInt()*tasks), "resources", "cpus")
		}
	case "export":
		if !strings.Contains(strings.ToUpper(text), "ALL") && !strings.Contains(c.file.Text, "SLURM_EXPORT_ENV") {
			c.warnf(option.Pos, "repaired: the tasks now inherit the variables that the script exports")
		}
		return strings.EqualFold(text, "ALL")
	case "gres", "gpus", "gpus-per-node", "gpus-per-task":
		c.setGPURequest(option, text)
	default:
		return slices.Contains(sizeOptions, name)
	}
	return true
}

func (c *converter) setMemory(option workload.Option) bool {
	size, err := slurm.ParseSize(option.Value.String())
	switch exclusive, isExclusive := workload.FindLastOption(c.getDirectives(), "exclusive"); {
	case err != nil:
		c.setField(newString(c.referenceParameter(parameter{name: "memory", sourceText: option.Value.String(), pos: option.Value.Pos(), stubValue: "1Gi"})), "resources", "memory")
	case size == 0: // trainc generates --mem=0 for an exclusive job
		return isExclusive && exclusive.Value == nil
	default:
		c.setField(newString(job.NewSize(size).String()), "resources", "memory")
	}
	return true
}

// setGPURequest sets slurm.gpuRequest, slurm.gpuType and resources.devices from a GPU or GRES option.
func (c *converter) setGPURequest(option workload.Option, text string) {
	for entry := range strings.SplitSeq(text, ",") {
		fields := strings.Split(strings.TrimPrefix(entry, "gres/"), ":")
		last := len(fields) - 1
		if option.Name == "gres" && fields[0] != "gpu" {
			size, err := slurm.ParseSize(fields[last])
			switch n := symbolic.Text(fields[last], option.Pos).PositiveInt(); {
			case n > 0:
				c.setField(newNumber(n), "resources", "devices", strings.Join(fields[:last], ":"))
			case last == 0 || err != nil:
				c.setField(newNumber(1), "resources", "devices", entry)
			default:
				c.setField(newNumber(int(size)), "resources", "devices", strings.Join(fields[:last], ":"))
			}
			continue
		}
		if option.Name == "gres" {
			fields = fields[1:]
		}
		if len(fields) == 2 && !strings.Contains(fields[0], referenceStart) {
			c.setField(newString(fields[0]), "slurm", "gpuType")
		} else if len(fields) == 2 {
			c.setField(c.convertObjectName(strings.Split(strings.TrimPrefix(option.Value.String(), "gpu:"), ":")[0], option.Pos, "gpuType"), "slurm", "gpuType")
		}
	}
	switch isDirect := c.step != nil && c.step.Launch == nil && c.getStepTasksPerNode().PositiveInt() > 1; {
	case option.Name == "gpus-per-task" && isDirect:
		// --gpus-per-task binds each task to separate GPUs, which the program may require.
		c.setField(newString("gpus-per-node"), "slurm", "gpuRequest").setField(newString("per_task:"+text[strings.LastIndex(text, ":")+1:]), "slurm", "directives", "gpu-bind")
	case option.Name == "gpus":
		c.setField(newString("gpus-per-node"), "slurm", "gpuRequest")
	case option.Name != "gres":
		c.setField(newString(option.Name), "slurm", "gpuRequest")
	}
}

// formatDuration formats d in the largest unit that divides it.
func formatDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d == 0:
		return "unlimited"
	case d%day == 0 && d > 2*day:
		return fmt.Sprint(int64(d/day), "d")
	case d%time.Minute == 0 && d > 2*time.Hour && d%time.Hour != 0:
		return strings.TrimSuffix(d.String(), "0s")
	case d%time.Hour == 0:
		return fmt.Sprint(int64(d/time.Hour), "h")
	case d%time.Minute == 0:
		return fmt.Sprint(int64(d/time.Minute), "m")
	}
	return d.String()
}
