// Package speech is a team with a small share of the Slurm cluster.
package speech

import "example.com/platform/clusters"

onprem: clusters.onprem & {
	gpus: <=16
	slurm: account:  "speech"
	defaults: image: "registry.example.com/speech/train:2.0"
}
