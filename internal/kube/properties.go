package kube

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// propertyFields maps the field names that all kinds share to the property that each sets.
var propertyFields = map[string]workload.PropertyName{
	"image":                 workload.Image,
	"activeDeadlineSeconds": workload.TimeLimit,
	"namespace":             workload.Namespace,
	"queue":                 workload.Queue,
	"priorityClassName":     workload.Priority,
	"priorityClass":         workload.Priority,
	"serviceAccountName":    workload.ServiceAccount,
	"serviceAccount":        workload.ServiceAccount,
}

// propertyLabels maps the labels and annotations that set a property to that property.
var propertyLabels = map[string]workload.PropertyName{
	"kueue.x-k8s.io/queue-name":        workload.Queue,
	"kueue.x-k8s.io/priority-class":    workload.Priority,
	"scheduling.volcano.sh/queue-name": workload.Queue,
	"volcano.sh/queue-name":            workload.Queue,
	"ray.io/priority-class-name":       workload.Priority,
}

// opaqueFields have keys that the user chooses, or that refer to other objects.
var opaqueFields = strings.Fields(`status managedFields volumes volumeClaimPolicies nodeSelector affinity selector labelSelector
	env resources rayStartParams clusterSelector plugins`)

// IsPropertyLabel reports whether the label or annotation key sets a workload.Property.
func IsPropertyLabel(key string) bool { return propertyLabels[key] != "" }

// ListProperties returns the properties at or under n. It matches field names at any depth, so it covers each kind's pod
// templates, patches and policies, and the values of any chart.
func ListProperties(n *yamldoc.Node) []workload.Property {
	var request workload.Request
	collectProperties(n, &request)
	return request.Properties
}

func collectProperties(n *yamldoc.Node, request *workload.Request) {
	for _, item := range n.Items() {
		collectProperties(item, request)
	}
	for key, value := range n.Fields() {
		switch name := propertyFields[key]; {
		case key == "labels" || key == "annotations":
			for label, text := range value.Fields() {
				addProperty(request, propertyLabels[label], text)
			}
		case name == workload.Image && value.Get("repository").IsScalar(): // the convention of Helm charts
			image := ReadScalar(value.Get("repository"))
			if registry := ReadScalar(value.Get("registry")); registry != nil {
				image = slices.Concat(registry, symbolic.Text("/", registry.Pos()), image)
			}
			if tag := ReadScalar(value.Get("tag")); tag != nil {
				image = slices.Concat(image, symbolic.Text(":", tag.Pos()), tag)
			}
			request.AddProperty(name, image)
		case name != "" && value.IsScalar():
			addProperty(request, name, value)
		case !slices.Contains(opaqueFields, key):
			collectProperties(value, request)
		}
	}
}

func addProperty(request *workload.Request, name workload.PropertyName, n *yamldoc.Node) {
	if name == "" || !n.IsScalar() || n.IsIncomplete() || n.IsPlaceholder() {
		return
	}
	if name == workload.TimeLimit {
		request.AddProperty(name, symbolic.Text(n.Text+"s", n.Pos()))
	} else {
		request.AddProperty(name, ReadScalar(n))
	}
}

// readProperties sets the properties of the job, whose pod sets must be read.
func (j *Job) readProperties() {
	j.Properties = ListProperties(j.Object)
	var podLimits []workload.Property
	for _, group := range j.Groups {
		_, container := group.Pod.GetMainContainer()
		limit := readTimeout(container.Node.Get("command").Items())
		if deadline := group.Pod.Node.Get("spec", "activeDeadlineSeconds"); limit == nil && deadline.IsScalar() && !deadline.IsPlaceholder() {
			limit = symbolic.Text(deadline.Text+"s", deadline.Pos())
		}
		if limit == nil {
			return
		}
		podLimits = append(podLimits, workload.Property{Name: workload.TimeLimit, Value: limit})
	}
	// The other deadlines may span several attempts.
	for i, property := range j.Properties {
		j.Properties[i].IsFallback = property.Name == workload.TimeLimit && podLimits != nil
	}
	j.Properties = append(j.Properties, podLimits...)
}

// readTimeout returns the duration in the command "timeout [OPTION...] DURATION ...", with a unit, or nil.
func readTimeout(command []*yamldoc.Node) symbolic.Value {
	if len(command) == 0 || path.Base(command[0].Text) != "timeout" {
		return nil
	}
	for i, word := range command[1:] {
		if strings.HasPrefix(word.Text, "-") || slices.Contains([]string{"-k", "-s", "--kill-after", "--signal"}, command[i].Text) {
			continue
		}
		number := strings.TrimRight(word.Text, "smhd")
		if duration, _ := strconv.ParseFloat(number, 64); duration <= 0 {
			break
		} else if number == word.Text {
			return symbolic.Text(number+"s", word.Pos())
		}
		return ReadScalar(word)
	}
	return nil
}
