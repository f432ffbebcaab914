package framework

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// DeepSpeed describes the batch sizes in a DeepSpeed configuration file.
var DeepSpeed = &Framework{Resolve: resolveDeepSpeed}

func resolveDeepSpeed(p *Program) {
	var configPath symbolic.Value
	if p.Launch != nil {
		for _, setting := range p.Launch.Settings {
			if cmdline.NormalizeKey(setting.Name) == "deepspeed_config_file" {
				configPath = setting.Value
			}
		}
	}
	if argument := p.findArgument("deepspeed", "deepspeed_config"); argument.Value != nil {
		configPath = argument.Value
	}
	if configPath == nil || p.Counts.Global.Name != "" {
		return
	}
	entries, _ := p.readConfig(configPath)
	findEntry := func(key string, auto workload.Option) workload.Option {
		entry, _ := workload.FindLastOption(entries, key)
		if entry.Value.Is("auto") {
			return auto
		}
		return entry
	}
	if global := findEntry("train_batch_size", workload.Option{}); global.Name != "" {
		p.Counts.Global = global
		p.Counts.Micro = findEntry("train_micro_batch_size_per_gpu", p.autoMicro)
		p.Counts.Accumulation = findEntry("gradient_accumulation_steps", p.autoAccumulation)
		p.Counts.Partial = slices.ContainsFunc(entries, func(entry workload.Option) bool { return strings.Contains(entry.Name, "parallel") })
	}
}
