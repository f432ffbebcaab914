package slurm

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// propertyOptions lists the options that a policy can restrict. A program also reads each from the variable that consists
// of its prefix and variableSuffix.
var propertyOptions = []struct {
	name, variableSuffix string
	property             workload.PropertyName
}{
	{"time", "TIMELIMIT", workload.TimeLimit},
	{"partition", "PARTITION", workload.Partition},
	{"account", "ACCOUNT", workload.Account},
	{"qos", "QOS", workload.QOS},
	{"constraint", "CONSTRAINT", workload.Constraint},
}

// ImageVariable is the variable from which pyxis reads its image.
const ImageVariable = "PYXIS_CONTAINER_IMAGE"

// ReadEnvOptions returns the options that p reads from env. They override directives, and the command line overrides them.
func (p Program) ReadEnvOptions(env workload.Env) (options []workload.Option) {
	addOption := func(name, variable string) {
		if value := env.Get(variable); value != nil && !value.Is("") {
			options = append(options, workload.Option{Name: name, Value: value, Pos: value.Pos()})
		}
	}
	prefix := strings.ToUpper(p.Name) + "_"
	if p.Name == Srun.Name {
		prefix = "SLURM_"
	}
	for _, option := range propertyOptions {
		addOption(option.name, prefix+option.variableSuffix)
	}
	addOption(container.Pyxis.Options.GetName(container.Image), ImageVariable)
	return options
}

// ListStepProperties returns the properties that the options of a step specify.
func ListStepProperties(options []workload.Option) []workload.Property {
	var request workload.Request
	for _, entry := range propertyOptions {
		option, _ := workload.FindLastOption(options, entry.name)
		request.AddProperty(entry.property, option.Value)
	}
	for _, option := range options {
		// --image is Shifter's option, and --container is Slurm's own.
		if container.Pyxis.GetRole(option.Name) == container.Image || option.Name == "image" || option.Name == "container" {
			request.AddProperty(workload.Image, option.Value)
		}
	}
	return request.Properties
}

// GetRequest returns what the job's options request.
func (a *Allocation) GetRequest() workload.Request {
	partition, _ := workload.FindLastOption(a.options, "partition")
	request := workload.Request{HasPartitions: true, Partition: partition.Value, Groups: []*workload.Group{a.context.Group}, TotalGPUs: a.request.TotalGPUs}
	request.Properties = slices.DeleteFunc(ListStepProperties(a.options), func(p workload.Property) bool { return p.Name == workload.Partition })
	// In a step, --exclusive concerns only the job's own CPUs.
	if option, ok := workload.FindLastOption(a.options, "exclusive", "oversubscribe"); ok {
		text := map[string]string{"exclusive": "true", "oversubscribe": "false"}[option.Name]
		request.AddProperty(workload.Exclusive, symbolic.Text(text, option.Pos))
	}
	return request
}
