package importer

import (
	"path"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// convertNemoValues converts values of the nemo-on-gke chart. Values without a job field go to helm.values.
func (c *converter) convertNemoValues() {
	root := c.group.Pod.Object
	settings := root.Get("workload")
	c.selectTrainingStep()
	if len(filterErrors(c.diagnostics)) > 0 && c.group.Nodes.PositiveInt()*c.group.GPUs.PositiveInt() != symbolic.Text(settings.Get("gpus").String(), settings.Pos()).PositiveInt() {
		c.reject(settings.Get("gpus").Pos(), "the chart does not support this value of workload.gpus", "use at most 8, or a multiple of 8")
	}
	c.setField(newString("nemo-on-gke"), "helm", "chart")
	c.setPodImage(settings)
	c.setSize(c.group.Nodes)
	c.consume(settings, "gpus")
	c.setName(c.consume(root, "queue"), "kubernetes", "queue")

	c.setField(newString("direct"), "run", "launcher").setField(newString(unescapeDollars(c.consume(settings, "torchDistributedTarget").String())), "run", "script")
	var arguments []word.Word
	for _, argument := range c.consume(settings, "arguments").Items() {
		arguments = append(arguments, c.convertNemoText("+"+argument.Get("name").String()+"=", argument.Get("value")))
	}
	c.setArguments(arguments)
	c.convertNemoStorage(root)
	c.convertNemoNetworking(root)
	c.unsetProfileVariables()
}

func (c *converter) convertNemoText(prefix string, value *yamldoc.Node) word.Word {
	if value == nil {
		return word.Literal(prefix)
	}
	return c.applySubstitutions(word.Literal(prefix + unescapeDollars(c.convertYAMLText(value))))
}

func (c *converter) convertNemoStorage(root *yamldoc.Node) {
	volumes := root.Get("volumes")
	if ssd := c.consume(volumes, "ssdMountPath"); ssd != nil {
		c.setField(newTrue(), "mounts", path.Clean(ssd.Text), "scratch")
	}
	for _, mount := range c.consume(volumes, "pvcMounts").Items() {
		c.setName(mount.Get("name"), "mounts", mount.Get("mountPath").String(), "pvc")
	}
	for _, mount := range c.consume(volumes, "gcsMounts").Items() {
		c.setName(mount.Get("bucketName"), "mounts", mount.Get("mountPath").String(), "gcs")
	}
	if source, target := c.consume(root, "gcsDownload", "source"), c.consume(root, "gcsDownload", "target"); source.String() != "" {
		c.setField(newString(c.convertYAMLText(source)), "downloads", target.String())
	}
}

func (c *converter) convertNemoNetworking(root *yamldoc.Node) {
	networking := root.Get("networking")
	for _, list := range []string{"ncclSettings", "tcpxSettings"} {
		for _, setting := range c.consume(networking, list).Items() {
			name := setting.Get("name")
			c.setVariable(workload.Variable{Name: name.String(), Pos: name.Pos()}, c.convertNemoText("", setting.Get("value")), "env")
		}
	}
	// The chart treats any non-empty string as true, but the string "false" is intended as false.
	enabled := c.consume(networking, "enableTcpx")
	usesTCPX := enabled.IsTrue() || strings.EqualFold(enabled.String(), "true")
	if usesTCPX {
		c.setField(newString("gke-a3-tcpx"), "profile")
	}
	if usesTCPX && c.getCount("nodes") > 1 {
		for _, image := range [][2]string{{"tcpxRepository", "repository"}, {"tcpxDaemonVersion", "daemon"}, {"tcpxPluginVersion", "plugin"}} {
			if n := c.consume(networking, image[0]); n != nil {
				c.setField(newString(n.Text), "hardware", "fabric", "tcpx", image[1])
			}
		}
	}
	c.setField(c.convertUnconsumed(root), "helm", "values")
	if usesTCPX && c.getCount("nodes") == 1 { // trainc omits the fabric for one node
		c.setField(newTrue(), "helm", "values", "networking", "enableTcpx")
	}
}

// unsetProfileVariables sets to null each variable that the profile adds and the input does not set.
func (c *converter) unsetProfileVariables() {
	if c.job.Get("profile") == nil || c.getCount("nodes") == 1 {
		return
	}
	text, _ := c.formatJobFile()
	output, _ := c.compileCandidate(text)
	result, _ := checkFile(c.file.WithText(string(output)), nil) // an output that exceeds a limit has no workloads
	for _, w := range result.Workloads {
		for _, v := range w.Steps[0].Env {
			if c.job.Get("env", v.Name) == nil {
				c.setField(&job.Field{Kind: job.Null, Text: "null"}, "env", v.Name)
			}
		}
	}
}

// unescapeDollars replaces $$ with $ in text, as the kubelet does.
func unescapeDollars(text string) string { return strings.ReplaceAll(text, "$$", "$") }
