// Package clusters is the platform team's: each cluster once, with its rules.
package clusters

import "trainc.dev/profiles"

// What applies to every cluster. Each has a volume called datasets, so a job moves between them unchanged.
_company: {
	image?: =~"^registry.example.com/"
	volumes: datasets: readOnly: true
	// A default that is marked with * is one that a team may replace.
	defaults: time: *"4h" | string
}

// The Slurm cluster in the basement.
onprem: profiles."h100-ib" & _company & {
	hardware: memory: "1950Gi"

	nodes:   <=64
	maxTime: "48h"
	slurm: partition?: "h100" | "debug"
	volumes: datasets: host: "/lustre/datasets"
	defaults: {
		target: "sbatch"
		slurm: partition: "h100"
	}
}

// A3 Mega nodes on GKE, behind Kueue.
gke: profiles."gke-a3-mega" & _company & {
	nodes:   <=32
	maxTime: "7d"
	volumes: datasets: pvc: "datasets"
	defaults: {
		target: "jobset"
		kubernetes: queue: *"shared" | string
	}
}
