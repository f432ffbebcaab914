package framework

import (
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/workload"
)

// Lightning describes PyTorch Lightning's Trainer, which NeMo also uses.
var Lightning = &Framework{SelectCount: selectLightningCount, Resolve: resolveLightning}

func selectLightningCount(counts *workload.Counts, key string) *workload.Option {
	switch key {
	case "trainer.num_nodes", "num_nodes":
		return &counts.Nodes
	case "trainer.devices", "trainer.gpus", "devices":
		return &counts.Devices
	}
	return nil
}

func resolveLightning(p *Program) {
	counts := &p.Counts
	// With --num_nodes, --gpus is the former name of --devices. Without it, the value may be a GPU index.
	if gpus := p.findArgument("gpus"); counts.Devices.Name == "" && cmdline.NormalizeKey(counts.Nodes.Name) == "num_nodes" && gpus.Value.PositiveInt() > 1 {
		counts.Devices = gpus
	}
	// Any program may have --devices, but trainer.devices has a known meaning.
	counts.RequiresNodes = strings.Contains(counts.Nodes.Name, "trainer.")
	counts.RequiresDevices = strings.Contains(counts.Devices.Name, "trainer.")
}
