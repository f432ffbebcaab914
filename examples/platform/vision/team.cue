// Package vision is a team that trains on both clusters.
package vision

import "example.com/platform/clusters"

_team: {
	nodes: <=16
	defaults: {
		time: "12h"
		env: WANDB_PROJECT: "vision"
	}
}

onprem: clusters.onprem & _team & {slurm: account: "vision"}
gke: clusters.gke & _team & {kubernetes: queue: "vision", defaults: kubernetes: queue: "vision"}
